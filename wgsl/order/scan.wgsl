// Scans the middle axis of a contiguous (outer, length, inner) array. A workgroup takes one chunk
// of `p.stacks * p.width` lines; `p.lanes` threads share a line, with `p.run` elements each.
// The phase "whole" is for lines of one chunk. Longer ones take "totals", carries.wgsl, "finish".
//
// Each total is added to every element after it, innermost first, and never to another total on
// the way. Running sums of non-negative floats therefore never decrease, and zeros change nothing.
{% from "order/each.jinja" import each with context %}
{% include "order/running.wgsl" %}
{% if parts is defined %}
{% include "elementwise/ends.wgsl" %}
{% endif %}

var<workgroup> published: array<Running, {{threads}}>;
{% if staged %}
// With a small `inner`, neighbouring threads' runs lie far apart, so memory is moved in order.
var<workgroup> tile: array<{{T}}, {{items * threads}}>;
{% endif %}

fn run(launched: u32, thread: u32) {
    // The last chunks that "totals" read may still be in the cache.
    let group = {{"p.tiles * p.chunks - 1u - launched" if phase == "finish" else "launched"}};
    let chunk = group / p.tiles;
    let first_stack = group % p.tiles * p.stacks;
    let stack = thread / p.width / p.lanes;
    let lane = thread / p.width % p.lanes;
    let line = (first_stack + stack) * p.width + thread % p.width;
    let working = stack < p.stacks && line < p.lines;
    let along = (chunk * p.lanes + lane) * p.run;
    let count = select(0u, min(p.run, p.length - along), working && along < p.length);
    let first = (line / p.inner * p.length + along) * p.inner + line % p.inner;
    let first_total = line / p.inner * (p.chunks - 1u) * p.inner + line % p.inner;

{% if phase == "finish" %}
    let carries = carries_of(select(0u, chunk, working), first_total, p.inner);
{% endif %}

    var elements: array<{{T}}, {{items}}>;
{% if staged %}
    let skipped = chunk * p.lanes * p.run;
    let origin = (first_stack * p.length + skipped) * p.inner;
    let size = min(p.stacks * p.inner, p.lines - first_stack * p.inner)
        * min(p.lanes * p.run, p.length - skipped);
{% call each(items) %}
        let in_tile = k * {{threads}}u + thread;
        if in_tile < size { elements[k] = {{T}}_from_{{S}}(x_load(origin + in_tile)); }
{% endcall %}
{% call each(items) %}
        tile[k * {{threads}}u + thread] = elements[k];
{% endcall %}
    workgroupBarrier();
{% endif %}
{% call each(items) %}
        let at = first + k * p.inner;
        if k < count { elements[k] = {{"tile[at - origin]" if staged else "%s_from_%s(x_load(at))" % (T, S)}}; }
{% endcall %}

    // Only a full run's total is used, so what lies past `count` does not matter.
    var values: array<Running, {{items}}>;
    var total = running(elements[0]);
{% call each(items) %}
        if k > 0u && k < p.run { total = combine(total, running(elements[k])); }
        values[k] = total;
{% endcall %}

    for (var gap = 1u; gap < p.lanes; gap *= 2u) {
        let place = lane & (2u * gap - 1u);
        if place == gap - 1u { published[thread] = normalized(total); }
        workgroupBarrier();
        if place >= gap {
            let left = published[thread - (place - gap + 1u) * p.width];
            total = combine(left, total);
{% if phase != "totals" %}
{% call each(items) %}
            values[k] = combine(left, values[k]);
{% endcall %}
{% endif %}
        }
    }

{% if phase == "totals" %}
    if working && lane == p.lanes - 1u { keep_total(first_total + chunk * p.inner, total); }
{% else %}
{% if phase == "finish" %}
{% call each(levels, "level", always=true) %}
        if has_carry(chunk, level) {
{% call each(items) %}
            values[k] = combine(carries[level], values[k]);
{% endcall %}
        }
{% endcall %}
{% endif %}
{% call each(items) %}
        let at = first + k * p.inner;
        if k < count { {{"tile[at - origin] = value_of(values[k])" if staged else "out_store(at, value_of(values[k]))"}}; }
{% endcall %}
{% if staged %}
    workgroupBarrier();
{% call each(items) %}
        let in_tile = k * {{threads}}u + thread;
        if in_tile < size { out_store(origin + in_tile, tile[in_tile]); }
{% endcall %}
{% endif %}
{% endif %}
}
