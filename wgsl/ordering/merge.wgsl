// Sorts rows that fit in workgroup memory, `p.rows_per_group` at a time, by merging runs of 1, 2,
// 4, ... A key stays with its thread, which finds its next place by a search of the other run.
{% from "ordering/each.jinja" import each with context %}
{% include "ordering/key.wgsl" %}

var<workgroup> cells: array<Key, {{items * threads}}>;

// A binary search probes at multiples of powers of two, which would all fall in one bank.
fn cell(slot: u32) -> u32 { return slot ^ ((slot >> 5u) & 31u); }

// Where a key goes when its run, of `span` elements, is merged with its neighbour.
fn merged_place(key: Key, row_start: u32, place: u32, span: u32) -> u32 {
    let other = (place & ~(span - 1u)) ^ span;
    let on_right = other < place;
    let first = row_start + other;
    let end = row_start + min(other + span, p.length);
    var passed = first;
    for (var step = span; step > 0u; step /= 2u) {
        if passed + step <= end {
            let probe = cells[cell(passed + step - 1u)];
            if select(precedes(probe, key), !precedes(key, probe), on_right) { passed += step; }
        }
    }
    return (place & ~span) + passed - first;
}

fn run(group: u32, thread: u32) {
    let first_row = group * p.rows_per_group;
    let origin = first_row * p.length;
    let count = min(p.rows_per_group, p.rows - first_row) * p.length;

    var keys: array<Key, {{items}}>;
    var places: array<u32, {{items}}>;
    var row_starts: array<u32, {{items}}>;
{% call each(items) %}
        let slot = k * {{threads}}u + thread;
        keys[k] = key_of(x_load(origin + min(slot, count - 1u)));
        places[k] = slot % p.length;
        row_starts[k] = slot - places[k];
{% endcall %}

    for (var span = 1u; span < p.length; span *= 2u) {
{% call each(items) %}
        if row_starts[k] < count { cells[cell(row_starts[k] + places[k])] = keys[k]; }
{% endcall %}
        workgroupBarrier();
{% call each(items) %}
        if row_starts[k] < count { places[k] = merged_place(keys[k], row_starts[k], places[k], span); }
{% endcall %}
        workgroupBarrier();
    }

{% call each(items) %}
        if row_starts[k] < count { cells[row_starts[k] + places[k]] = Key(k * {{threads}}u + thread); }
{% endcall %}
    workgroupBarrier();
{% call each(items) %}
        let slot = k * {{threads}}u + thread;
        if slot < count {
            let source = cells[slot]{{"" if words == 1 else ".x"}};
{% if stores_values %}
            out_store(origin + slot, x_load(origin + source));
{% endif %}
{% if I %}
            order_store(origin + slot, {{I}}_from_uint32(source - row_starts[k]));
{% endif %}
        }
{% endcall %}
}
