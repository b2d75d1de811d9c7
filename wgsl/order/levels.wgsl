// A level of a search tree has an entry for each 2^shift elements, and is padded to whole nodes.
fn last_entry(shift: u32) -> u32 { return (p.length - 1u) >> shift; }
fn level_size(shift: u32) -> u32 { return (last_entry(shift) | {{2 ** bits - 1}}u) + 1u; }
