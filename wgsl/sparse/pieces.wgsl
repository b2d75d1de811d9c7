// What the kernels that fold tiles share. A long row is cut into pieces. Its last piece is the head
// of a tile, and each other piece is a tail; carries.wgsl joins them.
{% if T == "bool" %}
// Workgroup memory cannot hold bools on every driver.
alias Held = u32;
fn held(x: bool) -> Held { return u32(x); }
fn value_of(x: Held) -> bool { return x != 0u; }
{% else %}
alias Held = {{T}};
fn held(x: {{T}}) -> Held { return x; }
fn value_of(x: Held) -> {{T}} { return x; }
{% endif %}

fn combine(a: {{T}}, b: {{T}}) -> {{T}} { return opaque_{{T}}({{operation}}_{{T}}(a, b)); }

fn row_at(boundary: u32) -> u32 { return bounds_load(2u * boundary); }
fn entry_at(boundary: u32) -> u32 { return bounds_load(2u * boundary + 1u); }
fn start_of(row: u32) -> u32 { return u32(indptr_load(row)); }
fn head_of(tile: u32) -> u32 { return 2u * tile * p.width; }
fn tail_of(tile: u32) -> u32 { return (2u * tile + 1u) * p.width; }
