// The entropies, and other short formulas of logarithms and exponentials.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

fn entr_{{T}}(x: {{T}}) -> {{T}} {
    let inside = where_{{T}}(iszero_{{T}}(x), 0.0, negative_{{T}}(x) * opaque_{{T}}(log_{{T}}(x)));
    return where_{{T}}(isnegative_{{T}}(x), lowest_{{T}}(), inside);
}

// Whether both are positive, and far from the ends of the range.
fn are_usual_shares_{{T}}(x: {{T}}, y: {{T}}) -> bool {
    let least = bitcast<{{U}}>({{F}}({{2.0 ** -(BIAS // 3)}}));
    return max(bitcast<{{U}}>(x) - least, bitcast<{{U}}>(y) - least) < {{2 * (BIAS // 3) * 2 ** M}};
}

// log(x / y) = 2 atanh(s), as (s, 2 atanh(s) - 2 s), if they are within a factor of sqrt(2).
fn close_log_ratio_{{T}}(x: {{T}}, y: {{T}}) -> {{V}} {
    let s = twofold_round_{{T}}(twofold_divide_{{T}}(twofold_{{T}}(opaque_{{T}}(x - y)), exact_sum_{{T}}(x, y)));
    let square = s * s;
    return {{V}}(s, opaque_{{T}}(2.0 * s * square * fma(square, atanh_series_{{T}}(square), third_{{T}}.x)));
}

fn are_close_{{T}}(x: {{T}}, y: {{T}}) -> bool { return min(x, y) > root_half_{{T}}.x * max(x, y); }

fn rel_entr_{{T}}(x: {{T}}, y: {{T}}) -> {{T}} {
    if !are_usual_shares_{{T}}(x, y) { return extreme_rel_entr_{{T}}(x, y); }
    let close = close_log_ratio_{{T}}(x, y);
    let logarithm = select(short_log_ratio_{{T}}(x, y), {{V}}(2.0 * close.x, close.y), are_close_{{T}}(x, y));
    return fma(x, logarithm.x, opaque_{{T}}(x * logarithm.y));
}

fn extreme_rel_entr_{{T}}(x: {{T}}, y: {{T}}) -> {{T}} {
    if isnan_{{T}}(x) | isnan_{{T}}(y) { return nan_{{T}}(); }
    if iszero_{{T}}(x) & !isnegative_{{T}}(y) { return 0.0; }
    if !(ispositive_{{T}}(x) & ispositive_{{T}}(y)) { return infinity_{{T}}(); }
    if isinf_{{T}}(x) | isinf_{{T}}(y) { return nan_unless_{{T}}(!equal_{{T}}(x, y), copysign_{{T}}(infinity_{{T}}(), x - y)); }
    let is_close = (0.5 * x < y) & (0.5 * y < x);
    if is_close { return x * log1p_{{T}}(divide_{{T}}(x - y, y)); }
    return x * twofold_round_{{T}}(short_log_ratio_{{T}}(x, y));
}

fn kl_div_{{T}}(x: {{T}}, y: {{T}}) -> {{T}} {
    if !are_usual_shares_{{T}}(x, y) { return extreme_kl_div_{{T}}(x, y); }
    let gap = exact_sum_{{T}}(y, negative_{{T}}(x));
    let close = close_log_ratio_{{T}}(x, y);
    let far = twofold_add_{{T}}(twofold_multiply_{{T}}(short_log_ratio_{{T}}(x, y), twofold_{{T}}(x)), gap);
    // Where they are close, the first term of atanh cancels the gap but for gap * s.
    return where_{{T}}(are_close_{{T}}(x, y), abs_{{T}}(fma(-gap.x, close.x, opaque_{{T}}(x * close.y))), far.x);
}

fn extreme_kl_div_{{T}}(x: {{T}}, y: {{T}}) -> {{T}} {
    if isnan_{{T}}(x) | isnan_{{T}}(y) { return nan_{{T}}(); }
    if iszero_{{T}}(x) & !isnegative_{{T}}(y) { return y; }
    if !(ispositive_{{T}}(x) & ispositive_{{T}}(y)) { return infinity_{{T}}(); }
    if isinf_{{T}}(x) | isinf_{{T}}(y) { return nan_{{T}}(); }
    // It is homogeneous, and the twofold steps need room at both ends of the range.
    let shift = select(0, {{2 * M}}, max(x, y) < 1.0) - select(0, 16, x > {{2.0 ** (BIAS - 16)}});
    let a = shift_exponent_{{T}}(x, shift);
    let gap = exact_sum_{{T}}(shift_exponent_{{T}}(y, shift), negative_{{T}}(a));
    return scalbn_{{T}}(deviance_{{T}}(a, twofold_{{T}}(y), shift, gap).x, -shift);
}

{% for D in [T, "complex64" if F == "f32" else "complex128"] %}
fn xlog1py_{{D}}(x: {{D}}, y: {{D}}) -> {{D}} {
    let product = multiply_{{D}}(x, opaque_{{D}}(log1p_{{D}}(y)));
    return where_{{D}}(iszero_{{D}}(x) & !isnan_{{D}}(y), {{D}}(), product);
}
{% endfor %}

fn log_expit_{{T}}(x: {{T}}) -> {{T}} {
    let rest = log1p_{{T}}(exp_{{T}}(negative_{{T}}(abs_{{T}}(x))));
    return where_{{T}}(signbit_{{T}}(x), x - rest, negative_{{T}}(rest));
}

fn exprel_{{T}}(x: {{T}}) -> {{T}} {
    if x > {{M}}.0 { return where_{{T}}(isfinite_{{T}}(x), scaled_exp_{{T}}(twofold_{{T}}(x), reciprocal_{{T}}(x)), x); }
    return where_{{T}}(iswithin_{{T}}(x, negligible_{{T}}), 1.0, divide_{{T}}(expm1_{{T}}(x), x));
}
{% endfor %}
