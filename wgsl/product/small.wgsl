// Products of small matrices: a thread computes four neighbours in each of `rows` rows of one
// matrix.
// Rows past the edge repeat the last, and their results are not stored.
{% include "product/batch.wgsl" %}

fn b_quad(row_start: u32, column: u32) -> {{T}}x4 {
{% if wide_b %}
    return b_widened4(b_load4(row_start + column));
{% else %}
    return b_widened4({{B}}x4({% for lane in range(4) %}b_load(row_start + min(column + {{lane}}u, p.n - 1u) * p.b_column), {% endfor %}));
{% endif %}
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let column = item % p.quads * 4u;
    let first = item / p.quads % p.bands * {{rows}}u;
    let starts = matrix_starts(item / p.quads / p.bands);
{% for row in range(rows) %}
    let a_start{{row}} = starts.x + min(first + {{row}}u, p.m - 1u) * p.a_row;
    var total{{row}} = {{T}}x4();
{% endfor %}

{% set depth = 4 if wide_a else 1 %}
    for (var k = 0u; k < p.k; k += {{depth}}u) {
{% for step in range(depth) %}
        let right{{step}} = b_quad(starts.y + (k + {{step}}u) * p.b_row, column);
{% endfor %}
{% for row in range(rows) %}
{% if wide_a %}
        let left{{row}} = a_widened4(a_load4(a_start{{row}} + k));
{% for step in range(depth) %}
        total{{row}} = mad_quad(left{{row}}[{{step}}], right{{step}}, total{{row}});
{% endfor %}
{% else %}
        total{{row}} = mad_quad(a_widened(a_load(a_start{{row}} + k * p.a_column)), right0, total{{row}});
{% endif %}
{% endfor %}
    }
{% for row in range(rows) %}
{% if parts is defined %}
    handed = total{{row}};
    if first + {{row}}u < p.m { quad_all(item / p.quads / p.bands * p.m + first + {{row}}u, column, 0u); }
{% else %}
    store_quad(starts.z, first + {{row}}u, column, total{{row}});
{% endif %}
{% endfor %}
}
