// Unfolds the windows of images into columns. A thread writes up to `span` rows of one column.

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let column = item % p.columns;
    let first = item / p.columns * p.span;

    // Coordinates in the padding wrap round, and so compare as too large.
    let line = column / p.places1;
    let top = line % p.places0 * p.stride0 - p.pad0;
    let left = column % p.places1 * p.stride1 - p.pad1;
    var across = first % p.taps1;
    var down = first / p.taps1 % p.taps0;
    var plane = line / p.places0 * p.x_stride0 + first / p.taps1 / p.taps0 * p.x_stride1;

    for (var row = first; row < min(first + p.span, p.rows); row++) {
        var value = {{T}}();
        if top + down < p.image0 && left + across < p.image1 {
            value = x_load(plane + (top + down) * p.x_stride2 + (left + across) * p.x_stride3);
        }
        out_store(row * p.columns + column, value);
        across++;
        if across == p.taps1 { across = 0u; down++; }
        if down == p.taps0 { down = 0u; plane += p.x_stride1; }
    }
}
