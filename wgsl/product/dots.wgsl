// Products in software float64: a thread sums one split of one result. Arithmetic takes so much
// longer than loads that tiles would gain nothing, and this is the least code to compile.
{% set parts = none %}
{% include "product/batch.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let result = item % p.results;
    let starts = matrix_starts(result / p.n / p.m);
    let a_start = starts.x + result / p.n % p.m * p.a_row;
    let b_start = starts.y + result % p.n * p.b_column;
    let first = item / p.results * p.chunk;
    var end = min(first + p.chunk, p.k);
{% if masked %}
    if known_load(result) { end = first; }
{% endif %}
    var total = {{T}}();
    for (var k = first; k < end; k++) {
        total = mad_{{T}}(a_load(a_start + k * p.a_column), b_load(b_start + k * p.b_row), total);
    }
    out_store(item, total);
}
