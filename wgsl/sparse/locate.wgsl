// Searches the sorted row of a matrix for each pair of a row and a column. It gives the entry's
// position; or, if there is none, the complement of the position at which it would be inserted.

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let row = u32(rows_load(item));
    let col = cols_load(item);
    let end = u32(indptr_load(row + 1u));
    var low = u32(indptr_load(row));
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        let passed = indices_load(middle) < col;
        low = select(low, middle + 1u, passed);
        high = select(middle, high, passed);
    }
    var found = ~low;
    if low < end {
        found = select(found, low, indices_load(low) == col);
    }
    out_store(item, bitcast<i32>(found));
}
