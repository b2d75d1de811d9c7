// A thread measures one peak, by walking to each side until a sample stops it. Most walks are short,
// so the first {{near}} steps take one sample each. If `is_far`, later ones skip whole blocks by their
// extremes. Level `k` of `highs` and `lows` has those of the whole blocks of 2^({{bits}} k) samples.
{% set L = T if phase == "bases" else D %}

struct Walk { stop: i32, least: {{T}} }

{% for name, table, test in [("while_not_above", "highs", "less_equal"), ("while_above", "lows", "greater")] if is_far and (phase == "bases" or table == "lows") %}
// The first position that fails the test, or the one after the limit, and the least sample before it.
fn {{name}}(start: i32, limit: i32, step: i32, level: {{L}}) -> Walk {
    var at = start;
    var least = highest_{{T}}();
    var is_stopped = false;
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
                passes = {{test}}_{{L}}({{L}}_from_{{T}}(low), level);
            } else if (1u << shift) <= left {
                let block = end - (p.length >> shift) + (u32(at) >> shift);
                low = lows_load(block);
                passes = {{test}}_{{L}}({{L}}_from_{{T}}({{table}}_load(block)), level);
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

fn sample_at(at: i32) -> {{D}} { return {{D}}_from_{{T}}(x_load(u32(at))); }
fn difference(a: {{D}}, b: {{D}}) -> {{D}} { return opaque_{{D}}(subtract_{{D}}(a, b)); }

{% if phase == "bases" %}
// Of equal minima, the base is the nearest. A peak that is NaN is its own.
fn base_of(peak: i32, limit: i32, step: i32) -> i32 {
    let height = x_load(u32(peak));
    let end = peak + step * min((limit - peak) * step, {{near}});
    var at = peak;
    var base = peak;
    var least = rank_{{T}}(height);
    var goes = !isnan_{{T}}(height);
    while goes && at != end {
        at += step;
        let sample = x_load(u32(at));
        goes = !isnan_{{T}}(sample) & (rank_{{T}}(sample) <= rank_{{T}}(height));
        let is_lower = goes & (rank_{{T}}(sample) < least);
        least = select(least, rank_{{T}}(sample), is_lower);
        base = select(base, at, is_lower);
    }
{% if is_far %}
    if goes && at != limit {
        let valley = while_not_above(at + step, limit, step, height);
        if rank_{{T}}(valley.least) < least {
            base = while_above(at + step, valley.stop - step, step, valley.least).stop;
        }
    }
{% endif %}
    return base;
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.peaks { return; }
    let given = peaks_load(item);
    let place = int32_from_{{I}}(given);
    let is_inside = equal_{{I}}({{I}}_from_int32(place), given) & (bitcast<u32>(place) < p.length);
    let peak = select(0, place, is_inside);
    var ground = lowest_{{T}}();
    for (var side = hidden_zero; side < 2u; side++) {
        let step = 2 * i32(side) - 1;
        let room = select(p.length - 1u - u32(peak), u32(peak), side == 0u);
        let base = base_of(peak, peak + step * i32(min(room, p.reach)), step);
        bases_store(side * p.peaks + item, {{I}}_from_int32(base));
        ground = maximum_{{T}}(ground, x_load(u32(base)));
    }
    let prominence = difference(sample_at(peak), {{D}}_from_{{T}}(ground));
    out_store(item, where_{{D}}(is_inside, prominence, zero_{{D}}()));
}
{% else %}
// Where the line between two samples first comes down to the level, or else the limit.
fn crossing_of(peak: i32, limit: i32, step: i32, level: {{D}}) -> {{D}} {
    let end = peak + step * min((limit - peak) * step, {{near}});
    var at = peak;
    var goes = greater_{{D}}(sample_at(at), level);
    while goes && at != end {
        at += step;
        goes = greater_{{D}}(sample_at(at), level);
    }
{% if is_far %}
    if goes && at != limit { at = while_above(at + step, limit - step, step, level).stop; }
{% endif %}
    let outer = sample_at(at);
    let inner = sample_at(clamp(at - step, 0, i32(p.length) - 1));
    let ratio = opaque_{{D}}(divide_{{D}}(difference(level, outer), difference(inner, outer)));
    let share = where_{{D}}(less_{{D}}(outer, level) & !equal_{{D}}(inner, outer), ratio, zero_{{D}}());
    return difference({{D}}_from_int32(at), negate_if_{{D}}(step < 0, share));
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.peaks { return; }
    let peak = int32_from_{{I}}(peaks_load(item));
    let level = difference(sample_at(peak), drops_load(item));
    let limits = vec2(int32_from_{{I}}(left_load(item)), int32_from_{{I}}(right_load(item)));
    var width = zero_{{D}}();
    for (var side = hidden_zero; side < 2u; side++) {
        let limit = select(limits.y, limits.x, side == 0u);
        let crossing = crossing_of(peak, limit, 2 * i32(side) - 1, level);
        out_store((2u + side) * p.peaks + item, crossing);
        width = difference(crossing, width);
    }
    out_store(item, width);
    out_store(p.peaks + item, level);
}
{% endif %}
