// pow as exp(b log a). The exponential magnifies the product's error, so that is kept twofold.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// exp of a twofold number, whose low part means nothing once the high part is out of range.
fn exp_parts_of_twofold_{{T}}(w: {{V}}) -> Exponential_{{T}} {
    return exp_parts_{{T}}(w.x, where_{{T}}(iswithin_{{T}}(w.x, {{2 * BIAS}}.0), w.y, 0.0));
}

// a^(halves / 2) by twofold products, for |halves| <= 8 and a positive `a` of moderate size.
fn small_pow_{{T}}(a: {{T}}, halves: i32) -> {{T}} {
    var power = {{V}}(a, 0.0);
    var count = u32(abs(halves)) >> 1u;
    if (halves & 1) != 0 {
        power = twofold_sqrt_{{T}}(power);
        count += 1u;
    }
{% for factors in range(1, 4) %}
    if count > {{factors}}u { power = twofold_multiply_{{T}}(power, {{V}}(a, 0.0)); }
{% endfor %}
    if halves < 0 { power = twofold_divide_{{T}}({{V}}(1.0, 0.0), power); }
    return twofold_round_{{T}}(power);
}

// The leading half of the digits. The product of two such parts, or of one and a rest, is exact.
fn leading_half_{{T}}(x: {{T}}) -> {{T}} {
    return bitcast<{{F}}>(bitcast<{{U}}>(x) & ~{{U}}({{2 ** (M // 2 + 1) - 1}}));
}

// b log |a| as a twofold number, for a normal `a`. The cubic term of 2 atanh(s) has only a float's
// digits, which costs the power under half an ulp while |b| is below 32.
fn moderate_power_log_{{T}}(a: {{T}}, b: {{T}}) -> {{V}} {
    let reduced = log_reduce_bits_{{T}}(bitcast<{{I}}>(magnitude_bits_{{T}}(a)));
    let f = reduced.y;
    let f_high = leading_half_{{T}}(f);
    let inverse = 1.0 / (2.0 + f);
    let s_high = leading_half_{{T}}(f * inverse);
    let rest = opaque_{{T}}(fma(-s_high, f_high, opaque_{{T}}(fma(s_high, -2.0, f))));
    let s_low = fma(-s_high, opaque_{{T}}(f - f_high), rest) * inverse;
    let s = opaque_{{T}}(s_high + s_low);
    let tail = fma(s * s * s, fma(s * s, atanh_series_{{T}}(s * s), third_{{T}}.x), s_low);
    let small = opaque_{{T}}(fma(reduced.x, short_ln2_{{T}}.y, 2.0 * tail));
    let high = leading_half_{{T}}(fma(reduced.x, short_ln2_{{T}}.x, fma(s_high, 2.0, small)));
    let gap = opaque_{{T}}(fma(reduced.x, short_ln2_{{T}}.x, -high));
    let low = opaque_{{T}}(opaque_{{T}}(fma(s_high, 2.0, gap)) + small);
    let b_high = leading_half_{{T}}(b);
    return {{V}}(opaque_{{T}}(b_high * high), opaque_{{T}}(fma(opaque_{{T}}(b - b_high), high, b * low)));
}

// exp of a twofold number, where the result is normal.
fn moderate_exp_{{T}}(w: {{V}}) -> {{T}} {
    let shifted = distinct_{{T}}(fma(w.x + w.y, 1.4426950408889634, {{1.5 * 2 ** M}}));
    let power = opaque_{{T}}(shifted - {{1.5 * 2 ** M}});
    let head = opaque_{{T}}(fma(power, -short_ln2_{{T}}.x, w.x));
    let rest = fma(power, -short_ln2_{{T}}.y, w.y);
    let r = opaque_{{T}}(head + rest);
    let sum = opaque_{{T}}(1.0 + head);
    let lost = opaque_{{T}}(head - opaque_{{T}}(sum - 1.0));
    let digits = sum + opaque_{{T}}(fma(r * r, exp_series_{{T}}(r), rest) + lost);
    return bitcast<{{F}}>(bitcast<{{U}}>(digits) + (bitcast<{{U}}>(shifted) << {{M}}u));
}

fn pow_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    // Most exponents are small integers or halves, which take a fifth of the work.
    if (bitcast<{{U}}>(b) & {{2 ** (M - 2) - 1}}) == 0 {
        let halves = i32(clamp(2.0 * b, -9.0, 9.0));
        let is_small = (bitcast<{{U}}>(0.5 * {{T}}(halves)) == bitcast<{{U}}>(b)) & (halves != 0) & (abs(halves) <= 8);
        let is_moderate = iswithin_{{T}}(a, {{2.0 ** (BIAS // 6)}}) & !iswithin_{{T}}(a, {{2.0 ** -(BIAS // 6)}});
        if is_small & is_moderate & (((halves & 1) == 0) | !signbit_{{T}}(a)) {
            return negate_if_{{T}}(signbit_{{T}}(a) & ((halves & 2) != 0), small_pow_{{T}}(abs_{{T}}(a), halves));
        }
    }
{% if F == "f32" or int64 %}
    // In software, a second form would take too long to compile.
    let w = moderate_power_log_{{T}}(a, b);
    let is_normal = magnitude_bits_{{T}}(a) - {{2 ** M}} < {{2 * BIAS * 2 ** M}};
    if is_normal & iswithin_{{T}}(b, 32.0) & iswithin_{{T}}(w.x, {{0.68 * BIAS}}) {
        let shifted = distinct_{{T}}(abs_{{T}}(b) + {{2.0 ** M}});
        let whole = bitcast<{{U}}>(shifted - {{2.0 ** M}}) == magnitude_bits_{{T}}(b);
        let sign = bitcast<{{U}}>(a) & (bitcast<{{U}}>(shifted) << {{U[1:] | int - 1}}u);
        let result = bitcast<{{F}}>(bitcast<{{U}}>(moderate_exp_{{T}}(w)) | sign);
        return where_{{T}}(signbit_{{T}}(a) & !whole, nan_{{T}}(), result);
    }
{% endif %}
    return general_pow_{{T}}(a, b);
}

fn general_pow_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    // Past this bound every exponent is even, and overflows or underflows for any base but 1.
    let bounded = clamp(b, -{{2.0 ** (M + 14)}}, {{2.0 ** (M + 14)}});
    let product = twofold_multiply_{{T}}(twofold_log_{{T}}(a, 0), {{V}}(bounded, 0.0));
    let e = exp_parts_of_twofold_{{T}}(product);
    var result = rescale_{{T}}(exp_twofold_{{T}}(e, 1.0).x, e.power);
    let limit = where_{{T}}(iszero_{{T}}(a) == signbit_{{T}}(b), infinity_{{T}}(), 0.0);
    result = where_{{T}}(isregular_{{T}}(a), result, limit);

    let whole = magnitude_bits_{{T}}(trunc_{{T}}(b)) == magnitude_bits_{{T}}(b);
    let odd = whole & (2.0 * trunc_{{T}}(0.5 * bounded) != bounded);
    result = negate_if_{{T}}(odd & signbit_{{T}}(a), result);
    let invalid = isnan_{{T}}(a) | isnan_{{T}}(b)
        | (signbit_{{T}}(a) & isregular_{{T}}(a) & !whole);
    result = where_{{T}}(invalid, nan_{{T}}(), result);
    return where_{{T}}(iszero_{{T}}(b) | equal_{{T}}(a, 1.0), 1.0, result);
}
{% endfor %}
