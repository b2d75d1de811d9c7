// Writes a tridiagonal matrix as a diagonal one plus a term u u^T for each pair of neighbours,
// where u is (`forwards` of the first, `backwards` of the second).
{% from "linalg/tridiagonal/scales.jinja" import quantum with context %}

struct Link { first: {{R}}, second: {{R}} }

// The u that joins an index to the one before it. Each entry is in proportion to the scale of its
// own row, so that a large neighbour does not swamp a small one. Their product is exact.
fn link(band: u32, index: u32) -> Link {
    if index == 0u || index == p.order { return Link(); }
    let coupling = real_{{T}}(bands_load(band + p.order + index));
    let across = exponent_{{R}}(coupling);
    if across < {{quantum}} { return Link(); }
    let first = exponent_{{R}}(real_{{T}}(bands_load(band + index - 1u)));
    let second = exponent_{{R}}(real_{{T}}(bands_load(band + index)));
    let tilt = max(first, 2 * across - max(second, across)) - max(second, 2 * across - max(first, across));
    let exponent = (2 * across + tilt + 3) >> 2u;
    return Link(power_of_two_{{R}}(exponent), coupling * power_of_two_{{R}}(-exponent));
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    let band = item / p.order * 3u * p.order;
    let index = item % p.order;
    let backward = link(band, index).second;
    let forward = link(band, index + 1u).first;
    backwards_store(item, backward);
    forwards_store(item, forward);
    values_store(item, real_{{T}}(bands_load(band + index)) - fma(forward, forward, backward * backward));
}
