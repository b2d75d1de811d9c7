// Cuts segments into tiles of equal work. Think of one sequence in which each row's entries are
// followed by its end. A thread finds the row and the entry at a multiple of `p.tile` in that.

fn run(group: u32, thread: u32) {
    let boundary = group * {{threads}}u + thread;
    if boundary > p.tiles { return; }
    let place = select(boundary * p.tile, p.rows + p.entries, boundary == p.tiles);
    var row = 0u;
    var high = p.rows;
    while row < high {
        let middle = (row + high) / 2u;
        let has_ended = u32(indptr_load(middle + 1u)) + middle < place;
        row = select(row, middle + 1u, has_ended);
        high = select(middle, high, has_ended);
    }
    var entry = place - row;
    if boundary > 0u && row < p.rows {
        let start = u32(indptr_load(row));
        let stop = u32(indptr_load(row + 1u));
        if entry == stop {
            // No piece of a row is empty, so a fold needs no identity.
            row++;
        } else if stop - start <= p.slack {
            entry = min(entry, start);
        }
    }
    bounds_store(2u * boundary, row);
    bounds_store(2u * boundary + 1u, entry);
}
