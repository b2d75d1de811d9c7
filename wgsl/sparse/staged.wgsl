// Folds the rows of a tile, for one column. The workgroup reads the tile's terms in order into its
// memory, and then a thread takes a row. With `levels`, it first folds aligned blocks of 8 and of 64
// terms, so that a long row takes few steps.
{% from "order/each.jinja" import each with context %}
{% include "sparse/pieces.wgsl" %}
{% set capacity = items * threads %}
{% set bases = [0, capacity, capacity + capacity // 8, capacity + capacity // 8 + capacity // 64] %}

var<workgroup> terms: array<Held, {{bases[levels + 1] * 33 // 32 + 1}}>;

// The gaps keep rows of an even length in different banks.
fn term_at(i: u32) -> {{T}} { return value_of(terms[i + i / 32u]); }
fn keep(i: u32, term: {{T}}) { terms[i + i / 32u] = held(term); }

fn folded(start: u32, stop: u32) -> {{T}} {
    var total = opaque_{{T}}(zero_{{T}}());
    var i = start;
    while i < stop {
        var at = i;
        var step = 1u;
{% for level in range(1, levels + 1) %}
        if i % {{8 ** level}}u == 0u && i + {{8 ** level}}u <= stop {
            at = {{bases[level]}}u + i / {{8 ** level}}u;
            step = {{8 ** level}}u;
        }
{% endfor %}
        let term = term_at(at);
{% if A %}
        total = combine(total, term);
{% else %}
        total = where_{{T}}(i == start, term, combine(total, term));
{% endif %}
        i += step;
    }
    return total;
}

fn run(group: u32, thread: u32) {
    let tile = group / p.width;
    let column = group % p.width;
    let first = entry_at(tile);
    let end = entry_at(tile + 1u);
    let end_row = row_at(tile + 1u);
    var row = row_at(tile) + thread;
    var start = start_of(min(row, p.rows));
    var stop = start_of(min(row + 1u, p.rows));

    // No load is under a condition, so that all are in flight together.
    let last = max(end, 1u) - 1u;
    var places: array<u32, {{items}}>;
    var loaded: array<{{T}}, {{items}}>;
{% call each(items) %}
        let entry = min(first + k * {{threads}}u + thread, last);
{% if A %}
        places[k] = u32(indices_load(entry));
        loaded[k] = {{T}}_from_{{A}}(data_load(entry));
{% else %}
        places[k] = entry;
{% endif %}
{% endcall %}
{% call each(items) %}
        let element = {{T}}_from_{{X}}(x_load(places[k] * p.x_strides0 + column * p.x_strides1));
        loaded[k] = {{"multiply_%s(loaded[k], element)" % T if A else "element"}};
{% endcall %}
{% call each(items) %}
        keep(k * {{threads}}u + thread, loaded[k]);
{% endcall %}
    workgroupBarrier();

{% for level in range(levels) %}
    if thread < {{capacity // 8 ** (level + 1)}}u {
        let block = {{bases[level]}}u + 8u * thread;
        var total = term_at(block);
{% call each(7) %}
        total = combine(total, term_at(block + k + 1u));
{% endcall %}
        keep({{bases[level + 1]}}u + thread, total);
    }
    workgroupBarrier();
{% endfor %}

    while row < min(end_row + 1u, p.rows) {
        let low = clamp(start, first, end);
        let high = clamp(stop, first, end);
        let total = folded(low - first, high - first);
        if row < end_row && start >= first {
            out_store(row * p.out_strides0 + column * p.out_strides1, total);
        }
{% if has_pieces %}
        else if low < high {
            pieces_store(select(head_of(tile), tail_of(tile), row == end_row) + column, total);
        }
{% endif %}
        row += {{threads}}u;
        start = start_of(min(row, end_row));
        stop = start_of(min(min(row, end_row) + 1u, p.rows));
    }
}
