// Closes the gaps between the rows of a tile, each of which was stored where its terms begin.
{% from "sparse/owner.jinja" import owner %}

{{owner("owner", "by_row")}}
fn run(group: u32, thread: u32) {
    let first_row = u32(bounds_load(group));
    let end_row = u32(bounds_load(group + 1u));
    let end = u32(by_row_load(end_row));
    for (var source = u32(by_row_load(first_row)) + thread; source < end; source += {{threads}}u) {
        let row = owner(first_row, end_row, source);
        let place = u32(indptr_load(row)) + (source - u32(by_row_load(row)));
        if place < u32(indptr_load(row + 1u)) {
            out_store(place, values_load(source));
            out_indices_store(place, indices_load(source));
        }
    }
}
