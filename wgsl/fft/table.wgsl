// Fills a table with roots of unity: the twiddles of one stage, or Bluestein's chirp.
{% include "fft/roots.wgsl" %}

{% if chirp %}
// Ten bits of one factor at a time, since the square does not fit a word. Each quotient is small
// enough to estimate in floats, and each remainder is signed, as the order is at most 2^31.
fn square_modulo_order(k: u32) -> u32 {
    var square = 0u;
{% for shift in [20, 10, 0] %}
    {
        let digit = (k >> {{shift}}u) & 1023u;
        let quotient = (f32(bitcast<i32>(square)) * 1024.0 + f32(k) * f32(digit)) / f32(p.order);
        square = square * 1024u + k * digit - bitcast<u32>(i32(round(quotient))) * p.order;
    }
{% endfor %}
    return square + (square >> 31u) * p.order;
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
