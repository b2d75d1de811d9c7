// A pass whose radix is a run-time value, so that one shader serves every length.
// A thread sums the terms of one result.
{% include "fft/pass.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    let element = item / p.lines;
    if element >= p.radix { return; }
    let line = locate(item - element * p.lines);
    let step = line.phase + element * p.span;
    var sum = fetch(line, 0u);
    var power = 0u;
    for (var next = 1u; next < p.radix; next++) {
        power = min(power + step, power + step - p.order);
        sum += opaque_{{T}}(times(fetch(line, next), unit_root(power)));
    }
    let index = result_index(line, element);
    deliver(line, index, finish(index, sum));
}
