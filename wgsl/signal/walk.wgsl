// A thread walks from a start to a limit until a sample stops it, and skips whole blocks by their
// extremes. Level `k` of `highs` and `lows` has those of the whole blocks of 2^({{bits}} k) samples.

struct Walk { stop: i32, least: {{T}} }

{% for name, table, test in [("while_not_above", "highs", "less_equal"), ("while_above", "lows", "greater")] if phase == "bases" or table == "lows" %}
// The first position that fails the test, or the one after the limit, and the least sample before it.
fn {{name}}(start: i32, limit: i32, step: i32, level: {{T}}) -> Walk {
    var at = start;
    var least = highest_{{T}}();
    var is_stopped = false;
    // Most walks are short, and these steps are cheaper than those below.
    let nearby = clamp((limit - at) * step, -1, {{3 * 2 ** bits}}) + 1;
    for (var taken = 0; !is_stopped && taken < nearby; taken++) {
        let sample = x_load(u32(at));
        is_stopped = !{{test}}_{{T}}(sample, level);
        least = where_{{T}}(!is_stopped & (rank_{{T}}(sample) < rank_{{T}}(least)), sample, least);
        at += select(step, 0, is_stopped);
    }
    var shift = 0u;
    // Where the present level ends in the tables.
    var end = 0u;
    var may_climb = true;
    while !is_stopped && (limit - at) * step >= 0 {
        let larger = 1u << (shift + {{bits}}u);
        let is_aligned = (u32(at - min(step, 0)) & (larger - 1u)) == 0u;
        let left = u32((limit - at) * step) + 1u;
        if may_climb && shift < {{31 - 2 * bits + 1}}u && is_aligned && larger <= left {
            shift += {{bits}}u;
            end += p.length >> shift;
        } else {
            var passes = false;
            var low = least;
            if shift == 0u {
                low = x_load(u32(at));
                passes = {{test}}_{{T}}(low, level);
            } else if (1u << shift) <= left {
                let block = end - (p.length >> shift) + (u32(at) >> shift);
                low = lows_load(block);
                passes = {{test}}_{{T}}({{table}}_load(block), level);
            }
            if passes {
                least = minimum_{{T}}(least, low);
                at += step * i32(1u << shift);
            } else if shift == 0u {
                is_stopped = true;
            } else {
                end -= p.length >> shift;
                shift -= {{bits}}u;
                may_climb = false;
            }
        }
    }
    return Walk(at, least);
}
{% endfor %}

// The first half of the items go left, and the second right.
fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= 2u * p.peaks { return; }
    let step = select(1, -1, item < p.peaks);
    let peak = peaks_load(item % p.peaks);
    let limit = limits_load(item);
{% if phase == "bases" %}
    let valley = while_not_above(peak, limit, step, x_load(u32(peak)));
    // Of equal minima, the base is the nearest. A peak that is NaN is its own.
    let base = while_above(peak, valley.stop - step, step, valley.least).stop;
    out_store(item, select(base, peak, valley.stop == peak));
{% else %}
    out_store(item, while_above(peak, limit - step, step, levels_load(item % p.peaks)).stop);
{% endif %}
}
