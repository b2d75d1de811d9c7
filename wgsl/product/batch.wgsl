// What the matrix product kernels share: where a matrix starts, and how results are stored.

// The position of a matrix in a, b and out.
fn matrix_starts(matrix: u32) -> vec3u {
    var rest = matrix;
    var starts = vec3u();
{% for axis in range(batch_rank - 1, -1, -1) %}
{% set strides = "vec3u(p.a_batch%d, p.b_batch%d, p.out_batch%d)" % (axis, axis, axis) %}
{% if axis %}
    starts += rest % p.batch_extent{{axis - 1}} * {{strides}};
    rest /= p.batch_extent{{axis - 1}};
{% else %}
    starts += rest * {{strides}};
{% endif %}
{% endfor %}
    return starts;
}

{% if parts is defined and parts is none %}
// The kernel stores its own results.
{% elif parts is defined %}
// The results are not stored, but handed to the parts of a sweep over (matrices * m, n).
var<private> handed: {{T}}x4;
{% include "elementwise/expression.wgsl" %}
{% else %}
// Stores those of four neighbours in a row that lie inside the result.
fn store_quad(start: u32, row: u32, column: u32, values: {{T}}x4) {
    if row >= p.m { return; }
    let at = start + row * p.out_row + column * p.out_column;
{% if wide_out %}
    if column + 3u < p.n {
{% if accumulates %}
        let old = out_load4(at);
        out_store4(at, {{T}}x4({% for lane in range(4) %}mad_{{T}}(alpha(), values[{{lane}}], old[{{lane}}]), {% endfor %}));
{% else %}
        out_store4(at, values);
{% endif %}
        return;
    }
{% endif %}
{% for lane in range(4) %}
    if column + {{lane}}u < p.n {
        let lane_at = at + {{lane}}u * p.out_column;
{% if accumulates %}
        out_store(lane_at, mad_{{T}}(alpha(), values[{{lane}}], out_load(lane_at)));
{% else %}
        out_store(lane_at, values[{{lane}}]);
{% endif %}
    }
{% endfor %}
}
{% endif %}

// total + scale * values
fn mad_quad(scale: {{T}}, values: {{T}}x4, total: {{T}}x4) -> {{T}}x4 {
{% if T.startswith("float") %}
    return fma({{T}}x4(scale), values, total);
{% else %}
    return {{T}}x4({% for lane in range(4) %}mad_{{T}}(scale, values[{{lane}}], total[{{lane}}]), {% endfor %});
{% endif %}
}

// A factor may be stored in a narrower dtype than that of the sums.
{% for name, S in [("a", A), ("b", B)] %}
fn {{name}}_widened(x: {{S}}) -> {{T}} { return {{"x" if S == T else "%s_from_%s(x)" % (T, S)}}; }
fn {{name}}_widened4(x: {{S}}x4) -> {{T}}x4 {
    return {% if S == T %}x{% else %}{{T}}x4({% for lane in range(4) %}{{name}}_widened(x[{{lane}}]), {% endfor %}){% endif %};
}
{% endfor %}
