// Samples the keys of an ascending table into the levels of a search tree, the coarsest first.
// An entry of the level with `shift` is the last key of 2^shift elements, and 2^`bits` make a node.
{% include "order/key.wgsl" %}
{% include "order/levels.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    var entry = item;
    var shift = p.top_shift;
    while entry >= level_size(shift) {
        entry -= level_size(shift);
        shift -= {{bits}}u;
    }
    let last = min(((min(entry, last_entry(shift)) + 1u) << shift) - 1u, p.length - 1u);
    tree_store(item, from_bits_{{K}}(key_of(table_load(last * p.stride))));
}
