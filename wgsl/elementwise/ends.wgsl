// Stands in for the accessors of x and out, where a map is fused with a launch. `given_as` and
// `handed_as` name the dtype of the accessor and that of the map, which differ for paired reals.
{% if handed_as is defined %}
var<private> handed: {{handed_as[1]}}x4;
{% endif %}
{% include "elementwise/expression.wgsl" %}

{% if given_as is defined %}
{% set own, mapped = given_as %}
fn given(i: u32) -> {{mapped}} { return quad_before(i, 0u, 0u).v{{parts[0].results[0]}}[0]; }

fn x_load(i: u32) -> {{own}} {
    let at = p.x_start + i;
    return {{"given(at)" if own == mapped else own ~ "(given(2u * at), given(2u * at + 1u))"}};
}
{% endif %}

{% if handed_as is defined %}
{% set own, mapped = handed_as %}
fn hand(i: u32, value: {{mapped}}) {
    let rounded = opaque_{{mapped}}(value);
    handed = {{mapped}}x4(rounded, rounded, rounded, rounded);
    quad_after(0u, i, 0u);
}

fn out_store(i: u32, value: {{own}}) {
    {{"hand(i, value);" if own == mapped else "hand(2u * i, value.x); hand(2u * i + 1u, value.y);"}}
}
{% endif %}
