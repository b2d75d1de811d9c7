// The three transforms of Winograd's F(2x2, 3x3). Each applies one small matrix down a patch and
// then across it. A thread has one patch, whose 16 transformed values lie in 16 matrices, at the
// same row and column. Neighbouring threads take neighbouring columns.
{% if side == "results" %}
// The results are not stored, but handed to a sweep over (filters * images, places).
var<private> handed: {{T}}x4;
{% include "elementwise/expression.wgsl" %}
{% endif %}

{% set size = 3 if side == "filters" else 4 %}
fn transformed({% for i in range(size) %}v{{i}}: {{T}}, {% endfor %}) -> {{T}}x4 {
{% if side == "filters" %}
    let ends = 0.5 * v0 + 0.5 * v2;
    return {{T}}x4(v0, ends + 0.5 * v1, ends - 0.5 * v1, v2);
{% elif side == "images" %}
    return {{T}}x4(v0 - v2, v1 + v2, v2 - v1, v1 - v3);
{% else %}
    return {{T}}x4(v0 + (v1 + v2), (v1 - v2) - v3, {{T}}(), {{T}}());
{% endif %}
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    let row = item / p.columns;
    let column = item % p.columns;
    if row >= p.rows { return; }
    let at = row * p.row_step + column;
{% if side != "filters" %}
    let line = column / p.patches1;
    let image = line / p.patches0;
    let top = line % p.patches0 * 2u;
    let left = column % p.patches1 * 2u;
{% endif %}

{% for i in range(size) %}
{% for j in range(size) %}
{% if side == "filters" %}
    let v{{i}}{{j}} = x_load(column * p.x_stride0 + row * p.x_stride1 + {{i}}u * p.x_stride2 + {{j}}u * p.x_stride3);
{% elif side == "images" %}
    var v{{i}}{{j}} = {{T}}();
    {
        // Coordinates in the padding wrap round, and so compare as too large.
        let y = top + {{i}}u - p.pad0;
        let x = left + {{j}}u - p.pad1;
        if (y < p.image0) & (x < p.image1) {
            v{{i}}{{j}} = x_load(image * p.x_stride0 + row * p.x_stride1 + y * p.x_stride2 + x * p.x_stride3);
        }
    }
{% else %}
    let v{{i}}{{j}} = matrices_load(at + {{4 * i + j}}u * p.matrix_step);
{% endif %}
{% endfor %}
{% endfor %}
{% for j in range(size) %}
    let down{{j}} = transformed({% for i in range(size) %}v{{i}}{{j}}, {% endfor %});
{% endfor %}
{% for i in range(2 if side == "results" else 4) %}
    let across{{i}} = transformed({% for j in range(size) %}down{{j}}[{{i}}], {% endfor %});
{% endfor %}

{% if side == "results" %}
{% for i in range(2) %}
{% for j in range(2) %}
    handed[0] = across{{i}}[{{j}}];
    if (top + {{i}}u < p.places0) & (left + {{j}}u < p.places1) {
        quad_all(row * p.images + image, (top + {{i}}u) * p.places1 + left + {{j}}u, 0u);
    }
{% endfor %}
{% endfor %}
{% else %}
{% for i in range(4) %}
{% for j in range(4) %}
    matrices_store(at + {{4 * i + j}}u * p.matrix_step, across{{i}}[{{j}}]);
{% endfor %}
{% endfor %}
{% endif %}
}
