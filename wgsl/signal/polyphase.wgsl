// Upsampling, a filter and downsampling in one: a thread sums the products of one output, and
// skips the zeros that upsampling would insert. A long filter takes one call for each `p.most` taps.

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let output = item / p.inner % p.count + p.skip;
    let line = item / p.inner / p.count * p.x_strides0 + item % p.inner * p.x_strides2;
    // `output * down` in two parts, neither of which overflows.
    let rest = output % p.up * p.down;
    let newest = output / p.up * p.down + rest / p.up;
    let phase = rest % p.up;

    let first = max(p.done, max(newest + 1u, p.length) - p.length);
    let end = min(min(p.done + p.most, newest + 1u), (p.taps + p.up - 1u - phase) / p.up);
    var total = {{"out_load(item)" if continues else T ~ "()"}};
    var sample = line + (newest - first) * p.x_strides1;
    var tap = phase + first * p.up;
    var left = max(first, end) - first;
{% for width in [4, 1] %}
    for (; left >= {{width}}u; left -= {{width}}u) {
{% for k in range(width) %}
        total = mad_{{T}}(x_load(sample - {{k}}u * p.x_strides1), h_load(tap + {{k}}u * p.up), total);
{% endfor %}
        sample -= {{width}}u * p.x_strides1;
        tap += {{width}}u * p.up;
    }
{% endfor %}
    out_store(item, total);
}
