// NumPy's elementwise functions that the standard lacks, built from the standard's.
{% from "math/formats.jinja" import formats, complex_of %}
{% set pi = 3.141592653589793 %}

{% for T, kind in dtypes %}
{% for name, plain in [("fmax", "maximum"), ("fmin", "minimum")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return where_{{T}}(isnan_{{T}}(b), a, where_{{T}}(isnan_{{T}}(a), b, {{plain}}_{{T}}(a, b)));
}
{% endfor %}
{% endfor %}

{% for T, bits, signed in integers %}
{% set U = "uint" ~ bits %}
fn fmod_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let rest = {{T}}_from_{{U}}(remainder_{{U}}({{U}}_from_{{T}}(abs_{{T}}(a)), {{U}}_from_{{T}}(abs_{{T}}(b))));
    return where_{{T}}(signbit_{{T}}(a), negative_{{T}}(rest), rest);
}

fn whole_reciprocal_{{T}}(x: {{T}}) -> {{T}} {
    return where_{{T}}(equal_{{T}}(abs_{{T}}(x), one_{{T}}()), x, zero_{{T}}());
}

fn gcd_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    var kept = {{U}}_from_{{T}}(abs_{{T}}(a));
    var rest = {{U}}_from_{{T}}(abs_{{T}}(b));
    while !iszero_{{U}}(rest) {
        let next = remainder_{{U}}(kept, rest);
        kept = rest;
        rest = next;
    }
    return {{T}}_from_{{U}}(kept);
}

fn lcm_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let part = floor_divide_{{U}}({{U}}_from_{{T}}(abs_{{T}}(a)), {{U}}_from_{{T}}(gcd_{{T}}(a, b)));
    return multiply_{{T}}({{T}}_from_{{U}}(part), abs_{{T}}(b));
}

fn bitwise_count_{{T}}(x: {{T}}) -> uint8 {
    let counts = countOneBits(to_bits_{{T}}(abs_{{T}}(x)));
    return {{"counts.x + counts.y" if bits == 64 else "counts"}};
}
{% endfor %}

{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}
fn deg2rad_{{T}}(x: {{T}}) -> {{T}} { return opaque_{{T}}(opaque_{{T}}(x) * {{pi / 180}}); }
fn rad2deg_{{T}}(x: {{T}}) -> {{T}} { return opaque_{{T}}(opaque_{{T}}(x) * {{180 / pi}}); }

fn heaviside_{{T}}(x: {{T}}, at_zero: {{T}}) -> {{T}} {
    let side = where_{{T}}(signbit_{{T}}(x), 0.0, 1.0);
    return where_{{T}}(isnan_{{T}}(x), x, where_{{T}}(iszero_{{T}}(x), at_zero, side));
}

fn fmod_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return copysign_{{T}}(remainder_{{T}}(abs_{{T}}(a), abs_{{T}}(b)), a);
}

// Below 1, x is returned as it is, so that no subnormal is flushed.
fn fractional_part_{{T}}(x: {{T}}) -> {{T}} {
    let part = where_{{T}}(isinf_{{T}}(x), 0.0, subtract_{{T}}(opaque_{{T}}(x), trunc_{{T}}(x)));
    return where_{{T}}(iswithin_{{T}}(x, 1.0) | isnan_{{T}}(x), x, copysign_{{T}}(part, x));
}

fn frexp_exponent_{{T}}(x: {{T}}) -> int32 { return select(0, exponent_{{T}}(x) + 1, isregular_{{T}}(x)); }
fn frexp_mantissa_{{T}}(x: {{T}}) -> {{T}} { return shift_exponent_{{T}}(x, -frexp_exponent_{{T}}(x)); }

// The exponent is a float. That is exact for every n that does not overflow or underflow.
fn ldexp_{{T}}(x: {{T}}, n: {{T}}) -> {{T}} {
    return scalbn_{{T}}(x, i32(clamp(n, -{{4.0 * BIAS}}, {{4.0 * BIAS}})));
}

fn spacing_{{T}}(x: {{T}}) -> {{T}} {
    let gap = scalbn_{{T}}(opaque_{{T}}(1.0), max(exponent_{{T}}(x), {{1 - BIAS}}) - {{M}});
    let is_last = isinf_{{T}}(bitcast<{{F}}>(magnitude_bits_{{T}}(x) + 1));
    let size = where_{{T}}(is_last, infinity_{{T}}(), gap);
    return where_{{T}}(isfinite_{{T}}(x), negate_if_{{T}}(less_{{T}}(x, 0.0), size), nan_{{T}}());
}

// The whole part goes straight to the exponent, so powers of two are exact.
fn exp2_{{T}}(x: {{T}}) -> {{T}} {
    let bounded = opaque_{{T}}(clamp(x, -{{2.0 * BIAS}}, {{2.0 * BIAS}}));
    let whole = opaque_{{T}}(round(bounded));
    let rest = twofold_multiply_{{T}}({{V}}(bounded - whole, 0.0), ln2_{{T}});
    let e = exp_parts_{{T}}(rest.x, rest.y);
    return where_{{T}}(isnan_{{T}}(x), x, scalbn_{{T}}(exp_twofold_{{T}}(e, 1.0).x, e.power + i32(whole)));
}
fn exp2_{{C}}(z: {{C}}) -> {{C}} { return exp_{{C}}(opaque_{{C}}(opaque_{{C}}(z) * ln2_{{T}}.x)); }

fn logaddexp2_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let larger = opaque_{{T}}(maximum_{{T}}(a, b));
    let ratio = exp2_{{T}}(opaque_{{T}}(subtract_{{T}}(opaque_{{T}}(minimum_{{T}}(a, b)), larger)));
    let increase = opaque_{{T}}(opaque_{{T}}(log1p_{{T}}(ratio)) * 1.4426950408889634);
    return where_{{T}}(isfinite_{{T}}(larger), larger + increase, larger);
}

// x is scaled to lie from 1 to 8. The estimate is cut to a third of the digits, so that its cube is
// exact, and the binomial series corrects it.
{% set fit = [-0.0583617208, 0.433560592, 0.625687227] if M == 23 else
    [0.00507295333, -0.0483183207, 0.196654797, -0.460297727, 0.831743144, 0.475146936] %}
{% set cut = M + 1 - (M + 1) // 3 %}
fn cbrt_{{T}}(x: {{T}}) -> {{T}} {
    let raised = u32(exponent_{{T}}(x) + {{3 * BIAS}});
    let rest = raised % 3u;
    let digits = bitcast<{{F}}>((unbounded_bits_{{T}}(x) & {{2 ** M - 1}}) | {{BIAS * 2 ** M}});
    var estimate = {{F}}({{fit[0]}});
{% for coefficient in fit[1:] %}
    estimate = fma(estimate, digits, {{coefficient}});
{% endfor %}
    estimate *= where_{{T}}(rest == 0u, 1.0, where_{{T}}(rest == 1u, {{2 ** (1 / 3)}}, {{2 ** (2 / 3)}}));
    let near = bitcast<{{F}}>((bitcast<{{U}}>(estimate) + {{2 ** (cut - 1)}}) & ~{{U}}({{2 ** cut - 1}}));
    let cube = opaque_{{T}}(near * near * near);
    let h = opaque_{{T}}(cube - digits * power_of_two_{{T}}(i32(rest))) / (3.0 * cube);
    let root = opaque_{{T}}(near - opaque_{{T}}(near * h * fma(h, fma(h, {{5 / 3}}, 1.0), 1.0)));
    let size = root * power_of_two_{{T}}(i32(raised / 3u) - {{BIAS}});
    return where_{{T}}(isregular_{{T}}(x), copysign_{{T}}(size, x), x);
}
{% endfor %}

// A byte for each bit, from the lowest or from the highest. The product sets a nibble's bits 8 apart.
fn little_bits_uint8(x: uint8) -> uint64 {
    return from_bits_uint64((vec2u(x & 15u, shift_right_uint8(x, 4u)) * 0x204081u) & vec2u(0x1010101u));
}
fn big_bits_uint8(x: uint8) -> uint64 { return little_bits_uint8(reverseBits(x) >> 24u); }

// Integers that order as floats do, and in which NaN wins. A fold compares them in one step.
fn greater_key_float32(x: float32) -> int32 { return select(rank_float32(x), highest_int32(), isnan_float32(x)); }
fn less_key_float32(x: float32) -> int32 { return select(rank_float32(x), lowest_int32(), isnan_float32(x)); }
// These keep the two zeros apart, so that `from_key` gives the float back.
fn flipped_bits(bits: i32) -> i32 { return bits ^ ((bits >> 31u) & 0x7fffffff); }
fn maximum_key_float32(x: float32) -> int32 { return select(flipped_bits(bitcast<i32>(x)), highest_int32(), isnan_float32(x)); }
fn minimum_key_float32(x: float32) -> int32 { return select(flipped_bits(bitcast<i32>(x)), lowest_int32(), isnan_float32(x)); }
fn from_key_int32(key: int32) -> float32 {
    let x = bitcast<f32>(flipped_bits(key));
    return where_float32(isnan_float32(x), nan_float32(), x);
}
