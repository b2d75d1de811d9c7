// Stores a quad of a draw's results, of the type `R`, or hands it to the map after the draw.
{% if parts is defined %}
var<private> handed: {{R}}x4;
{% include "elementwise/expression.wgsl" %}
{% endif %}

fn give(first: u32, values: {{R}}x4) {
{% if parts is defined %}
    handed = {{R}}x4({% for lane in range(4) %}opaque_{{R}}(values[{{lane}}]), {% endfor %});
    quad_all(0u, first, 0u);
{% else %}
    out_store4(first, values);
{% endif %}
}
