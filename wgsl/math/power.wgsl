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

// Most exponents are small integers or halves, which take a fifth of the work.
fn pow_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let halves = i32(clamp(2.0 * b, -9.0, 9.0));
    let is_small = (bitcast<{{U}}>(0.5 * {{T}}(halves)) == bitcast<{{U}}>(b)) & (halves != 0) & (abs(halves) <= 8);
    let is_moderate = iswithin_{{T}}(a, {{2.0 ** (BIAS // 6)}}) & !iswithin_{{T}}(a, {{2.0 ** -(BIAS // 6)}});
    if is_small & is_moderate & (((halves & 1) == 0) | !signbit_{{T}}(a)) {
        return negate_if_{{T}}(signbit_{{T}}(a) & ((halves & 2) != 0), small_pow_{{T}}(abs_{{T}}(a), halves));
    }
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
