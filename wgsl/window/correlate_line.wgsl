// Weighted sums along one axis. Integer images are truncated, so the last bit of a sum matters:
// in float64 the terms are added in SciPy's order, and no product is contracted.
{% include "window/line.wgsl" %}
{% include "window/results.wgsl" %}
{% set accumulate = "axpy_float64" if A == "float64" else "mad_float32" %}

{% for read in ["inner", "extended"] %}
fn sum_of_{{read}}(first: u32) -> {{A}} {
    let last = p.taps - 1u;
    let alone = {{"last / 2u" if pairing else "last"}};
    var total = opaque_{{A}}({{read}}(first + alone) * weights_load(alone));
    for (var k = 0u; k < alone; k++) {
{% if pairing == "add" and A == "float32" %}
        // Not as a pair, whose sum could overflow where SciPy's does not.
        total = opaque_float32(fma({{read}}(first + last - k), weights_load(k), total));
        let term = {{read}}(first + k);
{% elif pairing %}
        let term = opaque_{{A}}({{pairing}}_{{A}}({{read}}(first + k), {{read}}(first + last - k)));
{% else %}
        let term = {{read}}(first + k);
{% endif %}
        total = opaque_{{A}}({{accumulate}}(term, weights_load(k), total));
    }
    return total;
}
{% endfor %}

fn result(item: u32) -> {{A}} {
    let i = item / p.step % p.extent;
    line_start = item - i * p.step;
    let first = i - p.lead;
    if is_inner(first, p.taps, p.extent) { return sum_of_inner(first); }
    return sum_of_extended(first);
}
