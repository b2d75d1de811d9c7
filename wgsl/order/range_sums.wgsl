// One level of the sums over the ranges from bounds[b] to bounds[b + 1]. An element of `blocks` is
// the sum of `p.pitch` terms. Each range takes the blocks that lie wholly inside it, except those
// that make up a whole block of the next level.

fn sum_of(start: u32, stop: u32) -> {{T}} {
    var sum = zero_{{T}}();
    for (var i = start; i < stop; i++) { sum = add_{{T}}(sum, blocks_load(i)); }
    return sum;
}

fn run(group: u32, thread: u32) {
    let bin = group * {{threads}}u + thread;
    if bin >= p.bins { return; }
    let start = (bounds_load(bin) + p.pitch - 1u) / p.pitch;
    let stop = bounds_load(bin + 1u) / p.pitch;
    if start >= stop { return; }
    let head_end = min(stop, (start + {{fan - 1}}u) / {{fan}}u * {{fan}}u);
    let tail_start = max(head_end, stop / {{fan}}u * {{fan}}u);
    let ends = add_{{T}}(sum_of(start, head_end), sum_of(tail_start, stop));
    out_store(bin, add_{{T}}(out_load(bin), ends));
}
