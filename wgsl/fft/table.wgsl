// Fills a table with roots of unity: the twiddles of one stage, or Bluestein's chirp.
{% include "fft/roots.wgsl" %}

{% if chirp %}
// By doubling and adding, since the square does not fit a word. The order is at most 2^31.
fn square_modulo_order(k: u32) -> u32 {
    var square = 0u;
    for (var bit = 1u << 30u; bit != 0u; bit >>= 1u) {
        square = min(2u * square, 2u * square - p.order);
        square += select(0u, k, (k & bit) != 0u);
        square = min(square, square - p.order);
    }
    return square;
}

// exp(-pi i k^2 / n) for |k| < n, where the order is 2 n and k wraps round at the period.
fn entry(i: u32) -> {{T}} {
    let k = min(i, p.period - i);
    if 2u * k >= p.order { return {{T}}(); }
    return unit_root(square_modulo_order(k));
}
{% else %}
fn entry(i: u32) -> {{T}} { return unit_root((i / p.period + 1u) * (i % p.period)); }
{% endif %}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i < p.count { out_store(i, entry(i)); }
}
