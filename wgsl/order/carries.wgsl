// One level of the tree over the (outer, count, inner) totals of a scan's chunks, in place.
// A thread scans a span of every `p.pitch`-th total; the last of each is the next level's input.
{% from "order/each.jinja" import each with context %}
{% include "order/running.wgsl" %}
{% set span = 2 ** level_bits %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    let line = item % p.lines;
    let start = item / p.lines * {{span}}u;
    let nodes = p.count / p.pitch;
    if start >= nodes { return; }
    let first = (line / p.inner * p.count + (start + 1u) * p.pitch - 1u) * p.inner + line % p.inner;
    let step = p.pitch * p.inner;

    var values: array<Running, {{span}}>;
{% call each(span) %}
        if start + k < nodes { values[k] = total_at(first + k * step); }
{% endcall %}
    var total = values[0];
{% call each(span) %}
        if k > 0u && start + k < nodes {
            total = combine(total, values[k]);
            keep_total(first + k * step, total);
        }
{% endcall %}
}
