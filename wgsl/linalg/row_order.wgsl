// Turns LAPACK's pivots, which exchange row i with row pivots[i] in turn, into a permutation.
// A thread follows one row: to where it goes, or with `backwards` to where it came from.

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    var row = item % p.order;
    let start = item - row;
    for (var turn = 0u; turn < p.order; turn++) {
        let step = select(turn, p.order - 1u - turn, p.backwards != 0u);
        let partner = u32(pivots_load(start + step));
        row = select(select(row, step, row == partner), partner, row == step);
    }
    out_store(item, i32(row));
}
