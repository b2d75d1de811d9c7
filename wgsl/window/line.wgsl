// Reads along one axis, of `p.extent` elements that lie `p.step` apart.
{% include "window/border.wgsl" %}

var<private> line_start: u32;

fn inner(i: u32) -> {{A}} { return {{A}}_from_{{T}}(x_load(line_start + i * p.step)); }
fn extended(i: u32) -> {{A}} {
    return element(line_start + within(i, p.extent) * p.step, is_filled(i, p.extent));
}
