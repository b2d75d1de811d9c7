// Draws by rejection. The counter is (element, attempt, stream), so no value depends on the grid.
// Each distribution defines, with its parameters as the last arguments:
// - `attempted(element, attempt, known)`, whose value is a valid one even if it is not accepted;
// - for counts, `prepared()`, which gives `known`: the costly part that all attempts share;
// - except for gamma, `finished(value)`, which gives the result.
// The `phase` is "all"; or, around lookup_counts.wgsl, its "table" and the "rest" that it leaves.
{% include "random/bits.wgsl" %}
{% set is_count = distribution in ["poisson", "binomial", "hypergeometric"] %}

struct Attempt { accepted: bool, value: {{T}} }
struct Bits { high: vec4u, low: vec4u }

fn bits_of(element: u32, attempt: u32) -> Bits {
    return Bits(words(element, 2u * attempt), {{"vec4u()" if T == "float32" else "words(element, 2u * attempt + 1u)"}});
}

// One of four independent values in (0, 1).
fn fraction_at(bits: Bits, lane: u32) -> {{T}} { return opaque_{{T}}(open_fraction(bits.high[lane], bits.low[lane])); }

{% include "random/%s.wgsl" % ("counts" if is_count else distribution) %}

{% set given %}{% for is_array in arrays %}given{{loop.index0}}{{"_load(element)" if is_array else "()"}}, {% endfor %}{% endset %}
{% if phase == "table" %}
fn run(group: u32, thread: u32) { tabulate(group * {{threads}}u + thread, {{given}}); }
{% else %}
{% include "random/items.wgsl" %}
{% include "random/results.wgsl" %}
{% set Cell = "uint32" if R == "float32" else "vec2u" %}
{% set varies = true in arrays %}

// A thread starts its next element as soon as one is accepted, and so seldom waits for its
// neighbours. It keeps the bits of each here, to finish and store them in step with those.
var<workgroup> cells: array<{{Cell}}, {{items * threads}}>;

fn held(cell: u32) -> {{T}} { return from_bits_{{T}}(cells[cell]{{".x" if T == "float32" and R != T}}); }

fn run(group: u32, thread: u32) {
    // Each stream has `p.blocks` workgroups, and fills a row of `p.count` elements.
    let row = group / p.blocks;
    let block = group % p.blocks;
    streams_on = row * stream_step();
    // A bit for each item that is to be drawn.
    var wanted = 0u{% for item in range(items) %} | select(0u, {{2 ** item}}u, element_of(block, thread, {{item}}u) < p.count){% endfor %};
{% if phase == "rest" %}
    wanted &= doubts_load(group * {{threads}}u + thread);
{% endif %}

    var known = zero_{{T}}();
{% if is_count and varies %}
    for (var left = wanted; left != 0u; left &= left - 1u) {
        let element = element_of(block, thread, firstTrailingBit(left));
        cells[firstTrailingBit(left) * {{threads}}u + thread] = {{Cell}}(to_bits_{{T}}(prepared({{given}})));
    }
{% elif is_count %}
    if wanted != 0u { known = prepared({{given}}); }
{% endif %}

    var pending = wanted;
    var attempt = 0u;
    while pending != 0u {
        let element = element_of(block, thread, firstTrailingBit(pending));
        let cell = firstTrailingBit(pending) * {{threads}}u + thread;
        let outcome = attempted(element, attempt, {{"held(cell)" if is_count and varies else "known"}}, {{given}});
        attempt++;
        if outcome.accepted || attempt == {{attempts}}u {
            cells[cell] = {{Cell}}(to_bits_{{T}}(outcome.value));
            pending &= pending - 1u;
            attempt = 0u;
        }
    }

{% if distribution != "gamma" %}
    for (var left = wanted; left != 0u; left &= left - 1u) {
        let element = element_of(block, thread, firstTrailingBit(left));
        let cell = firstTrailingBit(left) * {{threads}}u + thread;
        let result = finished(held(cell), {{given}});
        {{"out_store(element, result)" if phase == "rest" else "cells[cell] = to_bits_%s(result)" % R}};
    }
{% endif %}
{% if phase == "all" %}
    for (var item = 0u; (wanted >> item) != 0u; item += 4u) {
        // Lanes past the end repeat the last element.
        let last = firstLeadingBit(wanted);
        let values = {{R}}x4({% for lane in range(4) %}from_bits_{{R}}(cells[min(item + {{lane}}u, last) * {{threads}}u + thread]), {% endfor %});
        give(row * p.count + element_of(block, thread, item), values);
    }
{% endif %}
}
{% endif %}
