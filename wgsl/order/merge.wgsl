// Sorts rows that fit in workgroup memory, `p.rows_per_group` at a time. A row has `p.lanes`
// threads. Each sorts `items` keys in registers; then neighbouring runs are merged until one is
// left, every thread finding by a binary search where its share of the merged run begins.
{% from "order/each.jinja" import each with context %}
{% include "order/key.wgsl" %}
{% set low_word = "" if words == 1 else ".x" %}

// A thread at the end of a row reads on past it, and discards what it finds.
var<workgroup> cells: array<Key, {{items * (threads + 1) + 1}}>;

// How many of the first `count` merged keys come from the run [left, right), and not [right, end).
fn taken_from_left(left: u32, right: u32, end: u32, count: u32) -> u32 {
    var low = count - min(count, end - right);
    var high = min(count, right - left);
    while low < high {
        let middle = (low + high) / 2u;
        let fewer = precedes(cells[right + count - 1u - middle], cells[left + middle]);
        low = select(middle + 1u, low, fewer);
        high = select(high, middle, fewer);
    }
    return low;
}

fn run(group: u32, thread: u32) {
    let first_row = group * p.rows_per_group;
    let rows = min(p.rows_per_group, p.rows - first_row);
    let origin = first_row * p.length;
    let size = rows * p.length;
    let row = thread / p.lanes;
    let lane = thread % p.lanes;
    let working = row < rows;
    let row_start = row * p.length;
    let first = row_start + lane * {{items}}u;
    let count = select(0u, min({{items}}u, p.length - lane * {{items}}u), working);

    var keys: array<Key, {{items}}>;
{% call each(items) %}
    keys[k] = key_of(x_load(origin + min(k * {{threads}}u + thread, size - 1u)));
{% endcall %}
{% call each(items) %}
    cells[k * {{threads}}u + thread] = keys[k];
{% endcall %}
    workgroupBarrier();

    // A key's tag is where it began: in its row (the high half), and in the workgroup's rows.
    var tags: array<u32, {{items}}>;
{% call each(items) %}
    keys[k] = Key(~0u);
    if k < count { keys[k] = cells[first + k]; }
    tags[k] = ((lane * {{items}}u + k) << 16u) + first + k;
{% endcall %}
    // Odd-even transposition swaps only neighbours, so it is stable.
    for (var round = 0u; round < min({{items}}u, p.length); round += 2u) {
{% call each(items - 1) %}
        let i = k % {{items // 2}}u * 2u + k / {{items // 2}}u;
        let swap = precedes(keys[i + 1u], keys[i]);
        let key = keys[i];
        let tag = tags[i];
        keys[i] = select(key, keys[i + 1u], swap);
        tags[i] = select(tag, tags[i + 1u], swap);
        keys[i + 1u] = select(keys[i + 1u], key, swap);
        tags[i + 1u] = select(tags[i + 1u], tag, swap);
{% endcall %}
    }

    for (var width = 1u; width < p.lanes; width *= 2u) {
        workgroupBarrier();
{% call each(items) %}
        if k < count { cells[first + k] = keys[k]; }
{% endcall %}
        workgroupBarrier();
        var sources: array<u32, {{items}}>;
        if working {
            let left = row_start + (lane & ~(2u * width - 1u)) * {{items}}u;
            let right = min(left + width * {{items}}u, row_start + p.length);
            let end = min(right + width * {{items}}u, row_start + p.length);
            var a = left + taken_from_left(left, right, end, first - left);
            var b = right + first - a;
            var key_a = cells[a];
            var key_b = cells[b];
{% call each(items) %}
            let from_right = (b < end) & ((a >= right) | precedes(key_b, key_a));
            keys[k] = select(key_a, key_b, from_right);
            sources[k] = select(a, b, from_right);
            let next = cells[sources[k] + 1u];
            key_a = select(next, key_a, from_right);
            key_b = select(key_b, next, from_right);
            a += u32(!from_right);
            b += u32(from_right);
{% endcall %}
        }
        workgroupBarrier();
{% call each(items) %}
        if k < count { cells[first + k]{{low_word}} = tags[k]; }
{% endcall %}
        workgroupBarrier();
{% call each(items) %}
        if k < count { tags[k] = cells[sources[k]]{{low_word}}; }
{% endcall %}
    }

    workgroupBarrier();
{% call each(items) %}
    if k < count { cells[first + k]{{low_word}} = tags[k]; }
{% endcall %}
    workgroupBarrier();
{% call each(items) %}
    let in_tile = k * {{threads}}u + thread;
    if in_tile < size {
        let tag = cells[in_tile]{{low_word}};
{% if stores_values %}
        out_store(origin + in_tile, x_load(origin + (tag & 0xffffu)));
{% endif %}
{% if I %}
        order_store(origin + in_tile, {{I}}_from_uint32(tag >> 16u));
{% endif %}
    }
{% endcall %}
}
