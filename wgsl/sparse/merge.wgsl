// Sorts short rows by column, and sums their duplicates. A thread takes one entry.

fn run(group: u32, thread: u32) {
    let entry = group * {{threads}}u + thread;
    if entry >= p.size { return; }
    let row = u32(rows_load(entry));
    let start = u32(indptr_load(row));
    let stop = u32(indptr_load(row + 1u));
    let column = indices_load(entry);
{% if phase == "sort" %}
    // Its place is the count of the entries that come before it. Neighbours read the same words.
    var place = start;
    for (var other = start; other < stop; other++) {
        place += u32(indices_load(other) < column + i32(other < entry));
    }
    sorted_store(place, column);
    out_store(place, data_load(entry));
{% else %}
    // The first of each run takes the sum, and the others become zero.
    let is_first = entry == start || indices_load(max(entry, 1u) - 1u) != column;
    var total = zero_{{T}}();
    var other = select(stop, entry, is_first);
    while other < stop && indices_load(other) == column {
        total = opaque_{{T}}(add_{{T}}(total, data_load(other)));
        other++;
    }
    out_store(entry, total);
{% endif %}
}
