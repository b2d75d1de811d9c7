// Multiplies two sparse matrices, for a tile of whole rows whose terms fit in workgroup memory. It
// forms the terms, sorts each row by column, and sums the runs in order. It then counts the sums
// that are not zero, or stores them, or both. A thread keeps its terms, and only their columns move.
{% from "order/each.jinja" import each with context %}
{% from "sparse/owner.jinja" import owner %}
{% include "sparse/held.wgsl" %}
{% set capacity = items * threads %}

var<workgroup> columns: array<u32, {{capacity}}>;
var<workgroup> values: array<Held, {{capacity}}>;
// A bit for each place, which says whether its sum is kept.
var<workgroup> kept: array<u32, {{capacity // 32}}>;

{{owner("owner_by_row", "by_row")}}
{{owner("owner_by_entry", "by_entry")}}
// Where a term goes when its block is sorted. Neighbouring threads read the same words.
fn sorted_place(place: u32, column: u32, start: u32, stop: u32) -> u32 {
    let first = place - (place - start) % {{block}}u;
    var found = first;
    for (var other = first; other < min(first + {{block}}u, stop); other++) {
        found += u32(columns[other] < column + u32(other < place));
    }
    return found;
}

// Where it goes when its sorted block of this width is merged with its neighbour.
fn merged_place(place: u32, column: u32, start: u32, stop: u32, width: u32) -> u32 {
    let is_second = ((place - start) & width) != 0u;
    let first = min(start + (((place - start) & ~(width - 1u)) ^ width), stop);
    var low = first;
    var high = min(first + width, stop);
    while low < high {
        let middle = (low + high) / 2u;
        let is_before = columns[middle] < column + u32(is_second);
        low = select(low, middle + 1u, is_before);
        high = select(middle, high, is_before);
    }
    return place + (low - first) - select(0u, width, is_second);
}

// The sum of the run that begins at a place, or zero if none does.
fn run_total(place: u32, start: u32, stop: u32) -> {{T}} {
    let column = columns[place];
    var total = opaque_{{T}}(zero_{{T}}());
    var other = place;
    var goes_on = (place == start) | (columns[max(place, 1u) - 1u] != column);
    while goes_on {
        total = opaque_{{T}}(add_{{T}}(total, value_of(values[other])));
        other++;
        goes_on = (other < stop) & (columns[min(other, stop - 1u)] == column);
    }
    return total;
}

fn kept_below(place: u32) -> u32 {
    return countOneBits(kept[place / 32u] & ((1u << (place % 32u)) - 1u));
}

fn kept_between(start: u32, place: u32) -> u32 {
    var count = kept_below(place) - kept_below(start);
    for (var word = start / 32u; word < place / 32u; word++) { count += countOneBits(kept[word]); }
    return count;
}

{# Runs its body for each of a thread's places that holds a term. Its row is from `start` to `stop`. #}
{% macro each_term() %}
{% set body = caller() %}
{% call each(items) %}
        let own = k * {{threads}}u + thread;
        if own < count {
            let start = spans[k] & 0xffffu;
            let stop = spans[k] >> 16u;
{{body}}
        }
{% endcall %}
{% endmacro %}

fn run(group: u32, thread: u32) {
    let first_row = u32(bounds_load(group));
    let end_row = u32(bounds_load(group + 1u));
    let first = u32(by_row_load(first_row));
    let count = u32(by_row_load(end_row)) - first;
    var rows: array<u32, {{items}}>;
    var spans: array<u32, {{items}}>;
    var places: array<u32, {{items}}>;
    var keys: array<u32, {{items}}>;
    var terms: array<{{T}}, {{items}}>;

{% call each_term() %}
            let row = owner_by_row(first_row, end_row, first + own);
            let entry = owner_by_entry(u32(starts_load(row)), u32(starts_load(row + 1u)), first + own);
            let source = first + own + bitcast<u32>(shifts_load(entry));
            rows[k] = row;
            spans[k] = (u32(by_row_load(row)) - first) | ((u32(by_row_load(row + 1u)) - first) << 16u);
            keys[k] = u32(indices_load(source));
            terms[k] = opaque_{{T}}(multiply_{{T}}({{T}}_from_{{A}}(a_load(entry)), {{T}}_from_{{B}}(b_load(source))));
{% endcall %}
{% call each_term() %}
            columns[own] = keys[k];
{% endcall %}
    workgroupBarrier();
{% call each_term() %}
            places[k] = sorted_place(own, keys[k], start, stop);
{% endcall %}
    for (var width = {{block}}u; width < p.longest; width *= 2u) {
        workgroupBarrier();
{% call each_term() %}
            columns[places[k]] = keys[k];
{% endcall %}
        workgroupBarrier();
{% call each_term() %}
            places[k] = merged_place(places[k], keys[k], start, stop, width);
{% endcall %}
    }
    workgroupBarrier();
{% call each_term() %}
            columns[places[k]] = keys[k];
            values[places[k]] = held(terms[k]);
{% endcall %}
    workgroupBarrier();

{% call each_term() %}
            keys[k] = columns[own];
            terms[k] = run_total(own, start, stop);
{% endcall %}
    workgroupBarrier();
{% call each_term() %}
            columns[own] = u32(bool_from_{{T}}(terms[k]));
{% endcall %}
    workgroupBarrier();
    // Each thread starts in another bank. The bits past the last term are never counted.
    var bits = 0u;
    for (var turn = 0u; turn < select(0u, 32u, 32u * thread < count); turn++) {
        let bit = (turn + thread) % 32u;
        bits |= (columns[32u * thread + bit] & 1u) << bit;
    }
    if 32u * thread < count { kept[thread] = bits; }
    workgroupBarrier();

{% call each_term() %}
            let rank = kept_between(start, own);
{% if phase != "store" %}
            if own + 1u == stop { counts_store(rows[k], i32(rank + columns[own])); }
{% endif %}
{% if phase != "count" %}
            if columns[own] != 0u {
                let place = {{"u32(indptr_load(rows[k]))" if phase == "store" else "first + start"}} + rank;
                out_store(place, terms[k]);
                out_indices_store(place, i32(keys[k]));
            }
{% endif %}
{% endcall %}
}
