// The adjoint of im2col. A thread sums, in a fixed order, the entries that came from one pixel.

// The first place whose window covers a padded coordinate, and one past the last.
fn covering(at: u32, kernel: u32, stride: u32, places: u32) -> vec2u {
    return vec2u((max(at + stride, kernel) - kernel) / stride, min(at / stride + 1u, places));
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let line = item / p.image1;
    let plane = line / p.image0;
    let y = line % p.image0 + p.pad0;
    let x = item % p.image1 + p.pad1;
    let downs = covering(y, p.taps0, p.stride0, p.places0);
    let acrosses = covering(x, p.taps1, p.stride1, p.places1);

    var total = {{T}}();
    for (var down = downs.x; down < downs.y; down++) {
        let rows = (plane % p.channels * p.taps0 + y - down * p.stride0) * p.taps1 + x;
        let columns = (plane / p.channels * p.places0 + down) * p.places1;
        for (var across = acrosses.x; across < acrosses.y; across++) {
            let row = rows - across * p.stride1;
            total += columns_load(row * p.columns_stride0 + (columns + across) * p.columns_stride1);
        }
    }
    out_store(item, total);
}
