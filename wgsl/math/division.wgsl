// Correctly rounded division and square root, and hypot.
// The float32 builtins are only estimates. An estimate's remainder is small, so the low word of an
// integer product gives it exactly, whatever the driver does to floats.
{% from "math/formats.jinja" import formats %}

// The integer nearest to rest * inverse, read from the low bits of a float.
fn correction_steps(rest: u32, inverse: f32) -> u32 {
    return bitcast<u32>(fma(f32(bitcast<i32>(rest)), inverse, {{1.5 * 2 ** 23}})) - 0x4b400000u;
}

// The 24 digits of an estimate of a value between 1 and 2.
fn estimated_digits(estimate: f32) -> u32 { return bitcast<u32>(max(estimate, 1.0)) - 0x3f000000u; }

// Whether `fma` rounds once, as on GPUs. The square below has 25 bits, and a float 24.
fn fma_is_fused() -> bool {
    let factor = opaque_float32({{1 + 2.0 ** -12}});
    return opaque_float32(fma(factor, factor, -{{1 + 2.0 ** -11}})) == {{2.0 ** -24}};
}

// Markstein's sequence, where it is exact: with a fused fma, and no remainder that could be flushed.
fn divide_float32(a: float32, b: float32) -> float32 {
    let top = select(magnitude_bits_float32(a), 0x3f800000u, iszero_float32(a));
    let moderate = max(top - {{80 * 2 ** 23}}u, magnitude_bits_float32(b) - {{80 * 2 ** 23}}u) < {{94 * 2 ** 23}}u;
    let estimate = opaque_float32(1.0 / b);
    let inverse = fma(fma(-b, estimate, 1.0), estimate, estimate);
    let near = opaque_float32(a * inverse);
    let sign = (bitcast<u32>(a) ^ bitcast<u32>(b)) & 0x80000000u;
    var quotient = bitcast<f32>(magnitude_bits_float32(fma(fma(-b, near, a), inverse, near)) | sign);
    // This rounds the reciprocal wrongly if the divisor's significand is all ones.
    if !(moderate & fma_is_fused()) | ((bitcast<u32>(b) & 0x7fffffu) == 0x7fffffu) {
        quotient = divide_by_digits_float32(a, b);
    }
    return quotient;
}

fn divide_by_digits_float32(a: float32, b: float32) -> float32 {
    var top = magnitude_bits_float32(a);
    var bottom = magnitude_bits_float32(b);
    // Between 2^-62 and 2^62, operands and quotient are all normal.
    let extreme = max(top - {{65 * 2 ** 23}}u, bottom - {{65 * 2 ** 23}}u) >= {{124 * 2 ** 23}}u;
    if extreme {
        top = bitcast<u32>(unbounded_bits_float32(a));
        bottom = bitcast<u32>(unbounded_bits_float32(b));
    }
    let divisor = (bottom & 0x7fffffu) | 0x800000u;
    let digits = (top & 0x7fffffu) | 0x800000u;
    let dividend = select(digits, digits << 1u, digits < divisor);
    let inverse = 1.0 / f32(divisor);
    var quotient = estimated_digits(f32(dividend) * inverse);
    // The correction aims a quarter of a unit low, so the quotient is right or needs rounding up.
    quotient += correction_steps((dividend << 23u) - quotient * divisor - (divisor >> 2u), inverse);
    let rest = bitcast<i32>((dividend << 23u) - quotient * divisor);
    let up = 2 * rest > bitcast<i32>(divisor);
    var magnitude = bitcast<f32>(((top - bottom) & 0xff800000u) + 0x3f000000u + quotient + u32(up));
    if extreme {
        let exponent = exponent_float32(a) - exponent_float32(b) - i32(digits < divisor);
        let guard = select(clamp(rest, -1, 1), 3, up);
        magnitude = nearest_float32(4u * quotient + bitcast<u32>(guard), exponent);
        let vanishes = iszero_float32(a) | isinf_float32(b);
        let diverges = isinf_float32(a) | iszero_float32(b);
        magnitude = where_float32(
            vanishes, 0.0, where_float32(diverges, infinity_float32(), magnitude)
        );
        let invalid = (vanishes & diverges) | isnan_float32(a) | isnan_float32(b);
        magnitude = where_float32(invalid, nan_float32(), magnitude);
    }
    return bitcast<f32>(
        bitcast<u32>(magnitude) | ((bitcast<u32>(a) ^ bitcast<u32>(b)) & 0x80000000u)
    );
}

fn sqrt_float32(x: float32) -> float32 {
    let exponent = exponent_float32(x);
    let odd = bitcast<u32>(exponent) & 1u;
    let digits = significand_float32(x);
    let reduced = bitcast<f32>(digits + ((126u + odd) << 23u));
    let square = digits << (23u + odd);
    let inverse = inverseSqrt(reduced);
    var root = estimated_digits(reduced * inverse);
    root += correction_steps(square - root * root - (root >> 1u), inverse * {{2.0 ** -24}});
    root += u32(bitcast<i32>(square - root * root) > bitcast<i32>(root));
    let result = bitcast<f32>(root + (bitcast<u32>((exponent >> 1u) + 126) << 23u));
    return where_float32(
        less_float32(x, 0.0), nan_float32(), where_float32(isregular_float32(x), result, x)
    );
}

// Hiding the operands keeps x / x from folding to 1, and a constant divisor from becoming a factor.
fn divide_float64(a: float64, b: float64) -> float64 {
    return opaque_float64(opaque_float64(a) / distinct_float64(b));
}
fn sqrt_float64(x: float64) -> float64 { return opaque_float64(sqrt(opaque_float64(x))); }

// Shorter forms for operands of moderate size, rounded correctly in all but the closest cases.
fn moderate_divide_float32(a: float32, b: float32) -> float32 {
    let quotient = twofold_divide_float32(vec2f(a, 0.0), vec2f(b, 0.0));
    return where_float32(
        isregular_float32(quotient.x), twofold_round_float32(quotient), quotient.x
    );
}
fn moderate_sqrt_float32(x: float32) -> float32 {
    return twofold_round_float32(twofold_sqrt_float32(vec2f(x, 0.0)));
}
fn moderate_divide_float64(a: float64, b: float64) -> float64 { return divide_float64(a, b); }
fn moderate_sqrt_float64(x: float64) -> float64 { return sqrt_float64(x); }

{% for T, F, V, U, I, M, BIAS in formats %}
fn reciprocal_{{T}}(x: {{T}}) -> {{T}} { return divide_{{T}}(1.0, x); }

fn moderate_hypot_{{T}}(v: {{V}}) -> {{T}} { return moderate_sqrt_{{T}}(fma(v.x, v.x, v.y * v.y)); }

fn hypot_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let exponent = larger_exponent_{{T}}({{V}}(a, b));
    let reduced = moderate_hypot_{{T}}(shift_exponents_{{T}}({{V}}(a, b), -exponent));
    // Ordered by its bits, the larger operand is the answer if the other is zero, or if it is NaN.
    let larger = bitcast<{{F}}>(max(magnitude_bits_{{T}}(a), magnitude_bits_{{T}}(b)));
    let regular = isregular_{{T}}(a) & isregular_{{T}}(b);
    let result = where_{{T}}(regular, rescale_{{T}}(reduced, exponent), larger);
    return where_{{T}}(isinf_{{T}}(a) | isinf_{{T}}(b), infinity_{{T}}(), result);
}
{% endfor %}
