// What the kernels that fold tiles share. A long row is cut into pieces. Its last piece is the head
// of a tile, and each other piece is a tail; carries.wgsl joins them.
{% include "sparse/held.wgsl" %}

fn combine(a: {{T}}, b: {{T}}) -> {{T}} { return opaque_{{T}}({{operation}}_{{T}}(a, b)); }

fn row_at(boundary: u32) -> u32 { return bounds_load(2u * boundary); }
fn entry_at(boundary: u32) -> u32 { return bounds_load(2u * boundary + 1u); }
fn start_of(row: u32) -> u32 { return u32(indptr_load(row)); }
fn head_of(tile: u32) -> u32 { return 2u * tile * p.width; }
fn tail_of(tile: u32) -> u32 { return (2u * tile + 1u) * p.width; }
