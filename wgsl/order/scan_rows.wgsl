// scan.wgsl for long, aligned rows, with the same phases. A workgroup takes a chunk of a row tile
// by tile, and moves each tile straight between memory and registers, four elements at a time.
// The totals of a tile's quads are scanned in spans of 32, and then the spans' totals are.
{% from "order/each.jinja" import each with context %}
{% include "order/running.wgsl" %}
{% set spans = quads * threads // 32 %}
{% set tile = 4 * quads * threads %}

// One spare element after each span keeps the threads that scan them in different banks.
var<workgroup> quad_totals: array<Running, {{33 * spans}}>;
var<workgroup> span_totals: array<Running, {{spans}}>;

// Not `array(a, b, c, d)`, whose helper naga's HLSL would define again for `{{S}}x4`.
fn quad_of(a: Running, b: Running, c: Running, d: Running) -> array<Running, 4> {
    var quad: array<Running, 4>;
{% for name in "abcd" %}
    quad[{{loop.index0}}] = {{name}};
{% endfor %}
    return quad;
}

fn after(earlier: Running, quad: array<Running, 4>) -> array<Running, 4> {
    return quad_of({% for lane in range(4) %}combine(earlier, quad[{{lane}}]), {% endfor %});
}

fn run(launched: u32, thread: u32) {
    // The last chunks that "totals" read may still be in the cache.
    let group = {{"p.groups - 1u - launched" if phase == "finish" else "launched"}};
    let row = group / p.launched_chunks;
    let chunk = group % p.launched_chunks;
    let first = row * p.length + chunk * p.chunk_size;
    let end = min(first + p.chunk_size, (row + 1u) * p.length);
{% if phase == "finish" %}
    let carries = carries_of(chunk, row * (p.launched_chunks - 1u), 1u);
{% endif %}

    var earlier_tiles: Running;
    for (var start = first; start < end; start += {{tile}}u) {
        // What lies past the end affects only what follows it.
        var loaded: array<{{S}}x4, {{quads}}>;
{% call each(quads) %}
        loaded[k] = x_load4(min(start + 4u * (k * {{threads}}u + thread), (end - 1u) & ~3u));
{% endcall %}
        var values: array<array<Running, 4>, {{quads}}>;
{% call each(quads) %}
{% for lane in range(4) %}
        let own{{lane}} = running({{T}}_from_{{S}}(loaded[k][{{lane}}]));
        let sum{{lane}} = {{"combine(sum%d, own%d)" % (lane - 1, lane) if lane else "own0"}};
{% endfor %}
        values[k] = quad_of(sum0, sum1, sum2, sum3);
        quad_totals[k * {{threads // 32 * 33}}u + thread + thread / 32u] = normalized(sum3);
{% endcall %}
        workgroupBarrier();
        if thread < {{spans}}u {
            var total = quad_totals[33u * thread];
{% call each(31) %}
            total = combine(total, quad_totals[33u * thread + k + 1u]);
{% if phase != "totals" %}
            quad_totals[33u * thread + k + 1u] = normalized(total);
{% endif %}
{% endcall %}
            span_totals[thread] = normalized(total);
        }
        workgroupBarrier();
        if thread == 0u {
            var total = span_totals[0];
{% call each(spans - 1) %}
            total = combine(total, span_totals[k + 1u]);
            span_totals[k + 1u] = normalized(total);
{% endcall %}
        }
{% if phase != "totals" %}
{% call each(quads) %}
        if thread % 32u > 0u {
            values[k] = after(quad_totals[k * {{threads // 32 * 33}}u + thread + thread / 32u - 1u], values[k]);
        }
{% endcall %}
        workgroupBarrier();

{% call each(quads) %}
        let span = k * {{threads // 32}}u + thread / 32u;
        var quad = values[k];
        if span > 0u { quad = after(span_totals[span - 1u], quad); }
        if start > first { quad = after(earlier_tiles, quad); }
{% if phase == "finish" %}
{% call each(levels, "level", always=true) %}
        if has_carry(chunk, level) { quad = after(carries[level], quad); }
{% endcall %}
{% endif %}
        let at = start + 4u * (k * {{threads}}u + thread);
        // Only a lone row may end inside a quad, and the rest of that quad is spare storage.
        if at < end { out_store4(at, {{T}}x4({% for lane in range(4) %}value_of(quad[{{lane}}]), {% endfor %})); }
{% endcall %}
{% endif %}
        {{"if thread == 0u " if phase == "totals" else ""}}{
            var total = span_totals[{{spans - 1}}];
            if start > first { total = normalized(combine(earlier_tiles, total)); }
            earlier_tiles = total;
        }
    }
{% if phase == "totals" %}
    if thread == 0u { keep_total(group, earlier_tiles); }
{% endif %}
}
