// Products of small pages: a thread computes four neighbours in one row of one page.
{% include "product.wgsl" %}

fn b_quad(row_start: u32, column: u32) -> {{T}}x4 {
{% if wide_b %}
    return b_load4(row_start + column);
{% else %}
    return {{T}}x4({% for lane in range(4) %}b_load(row_start + min(column + {{lane}}u, p.n - 1u) * p.b_column), {% endfor %});
{% endif %}
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let column = item % p.quads * 4u;
    let row = item / p.quads % p.m;
    let starts = page_starts(item / p.quads / p.m);
    let a_start = starts.x + row * p.a_row;

    var total = {{T}}x4();
    for (var k = 0u; k < p.k; k += {{4 if wide_a else 1}}u) {
{% if wide_a %}
        let factors = a_load4(a_start + k);
{% for lane in range(4) %}
        total = mad_quad(factors[{{lane}}], b_quad(starts.y + (k + {{lane}}u) * p.b_row, column), total);
{% endfor %}
{% else %}
        total = mad_quad(a_load(a_start + k * p.a_column), b_quad(starts.y + k * p.b_row, column), total);
{% endif %}
    }
    store_quad(starts.z, row, column, total);
}
