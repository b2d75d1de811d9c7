// What the LU, Cholesky and substitution kernels share. T is the element type, and R its real one.
{% set U, M, BIAS = ("u32", 23, 127) if R == "float32" else ("u64", 52, 1023) %}

// Orders elements by size, with NaN last. Only zero gives 0.
fn pivot_size(x: {{T}}) -> u32 {
{% if T == R %}
    let bits = magnitude_bits_{{R}}(x);
{% else %}
    let bits = max(magnitude_bits_{{R}}(x.x), magnitude_bits_{{R}}(x.y));
{% endif %}
    return {{"bits" if U == "u32" else "u32(bits >> 32u) | u32(u32(bits) != 0u)"}};
}

// A bid is a candidate's leading digits and then its lane, so that one integer maximum picks the
// pivot.
// `rank` is its size plus one; a lane with no candidate has 0, and bids below even a zero.
fn pivot_bid(rank: u32, lane: u32) -> u32 {
    return (((rank >> 10u) + min(rank, 2u)) << 10u) | (1023u - lane);
}

// A pivot, prepared for many divisions. It is scaled to about 1, so that its inverse is normal.
struct Divisor { scale: {{R}}, reduced: {{T}}, size: {{R}}, inverse: {{R}}, vanishes: bool }

fn prepare_divisor(pivot: {{T}}) -> Divisor {
    let exponent = min(pivot_size(pivot) >> {{M % 32}}u, {{2 * BIAS - 2}}u);
    let scale = power_of_two_{{R}}({{BIAS - 1}} - i32(exponent));
    let reduced = opaque_{{T}}(pivot * scale);
    let size = {{"reduced" if T == R else "multiply_%s(reduced, conj_%s(reduced)).x" % (T, T)}};
    return Divisor(scale, reduced, size, 1.0 / size, iszero_{{T}}(reduced));
}

// One correction makes exact quotients exact, so that a repeated row cancels to zero.
fn divide_by(x: {{T}}, divisor: Divisor) -> {{T}} {
    var top = opaque_{{T}}(x * divisor.scale);
    // The remainder of a tiny quotient would be subnormal, and flushed by some drivers.
    let tiny = {{"abs(top)" if T == R else "max(abs(top.x), abs(top.y))"}} < power_of_two_{{R}}(-40);
    top = where_{{T}}(tiny, top * power_of_two_{{R}}(40), top);
{% if T != R %}
    top = multiply_{{T}}(top, conj_{{T}}(divisor.reduced));
{% endif %}
    let rough = opaque_{{T}}(top * divisor.inverse);
    let refined = fma(fma(-rough, {{T}}(divisor.size), top), {{T}}(divisor.inverse), rough);
    let quotient = where_{{T}}(isfinite_{{T}}(refined), refined, rough);
    return where_{{T}}(tiny, quotient * power_of_two_{{R}}(-40), quotient);
}

// Below a zero pivot there are only zeros, and nothing to eliminate.
fn row_multiplier(x: {{T}}, divisor: Divisor) -> {{T}} {
    return where_{{T}}(divisor.vanishes, {{T}}(), divide_by(x, divisor));
}

{% if reports and marks is defined and marks %}
// `failed` has a word for each matrix.
fn report_failure(matrix: u32) { failed_store(matrix, 1u); }
{% elif reports %}
// `failed` starts at zero, and ends as the complement of the first matrix that fails.
fn report_failure(matrix: u32) { failed_atomic_max(0u, ~matrix); }
{% endif %}
