// What the special functions share. A result that may leave the range on the way is kept as a
// factor and a twofold exponent, since an error in the exponent is a relative error in the result.
// Loops start from `hidden_zero`: FXC simulates one whose start it knows, which is slow. It also inlines
// every call, and its time grows faster than the code, so branches share their long steps.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// A series ends at a term that is this share of its sum.
const negligible_{{T}} = {{F}}({{2.0 ** -(M + 4)}});
const least_normal_{{T}} = {{F}}({{2.0 ** (1 - BIAS)}});
// An integrand is cut off once it has fallen by exp(-depth).
const depth_{{T}} = {{F}}({{0.7 * M + 2}});

fn twofold_{{T}}(x: {{T}}) -> {{V}} { return {{V}}(x, 0.0); }
fn twofold_negative_{{T}}(a: {{V}}) -> {{V}} { return {{V}}(negative_{{T}}(a.x), negative_{{T}}(a.y)); }
fn ispositive_{{T}}(x: {{T}}) -> bool { return less_{{T}}(0.0, x); }
fn isnegative_{{T}}(x: {{T}}) -> bool { return less_{{T}}(x, 0.0); }
fn iswhole_{{T}}(x: {{T}}) -> bool { return equal_{{T}}(floor_{{T}}(x), x); }
fn isprobability_{{T}}(p: {{T}}) -> bool { return less_equal_{{T}}(0.0, p) & less_equal_{{T}}(p, 1.0); }
fn nan_unless_{{T}}(is_valid: bool, x: {{T}}) -> {{T}} { return where_{{T}}(is_valid, x, nan_{{T}}()); }

// factor * exp(w).
fn scaled_exp_{{T}}(w: {{V}}, factor: {{T}}) -> {{T}} {
    let e = exp_parts_{{T}}(w.x, where_{{T}}(iswithin_{{T}}(w.x, exp_limit_{{T}}), w.y, 0.0));
    let shift = select(0, exponent_{{T}}(factor), isregular_{{T}}(factor));
    return rescale_{{T}}(exp_digits_{{T}}(e) * shift_exponent_{{T}}(factor, -shift), e.power + shift);
}

// a * b. If that overflows it is a number whose exponential does too, and which can be added to.
fn bounded_product_{{T}}(a: {{V}}, b: {{V}}) -> {{V}} {
    let rough = opaque_{{T}}(a.x * b.x);
    let bound = twofold_{{T}}(copysign_{{T}}({{2.0 ** (BIAS - 3)}}, rough));
    return select(bound, twofold_multiply_{{T}}(a, b), iswithin_{{T}}(rough, {{2.0 ** (BIAS - 3)}}));
}

// a / b, for a divisor of any size.
fn twofold_ratio_{{T}}(a: {{V}}, b: {{V}}) -> {{V}} {
    let shift = -exponent_{{T}}(b.x);
    return twofold_divide_{{T}}(shift_exponents_{{T}}(a, shift), shift_exponents_{{T}}(b, shift));
}

// a / b, for a positive divisor that is not subnormal. It is a third of the code of `divide`.
fn normal_divide_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let scale = where_{{T}}(b > {{2.0 ** (BIAS // 2)}}, {{2.0 ** -(BIAS // 2)}}, 1.0);
    return moderate_divide_{{T}}(opaque_{{T}}(a * scale), opaque_{{T}}(b * scale));
}

// log(2^power * a / b), for positive numbers of any size.
fn log_ratio_{{T}}(a: {{V}}, b: {{V}}, power: i32) -> {{V}} {
    let above = exponent_{{T}}(a.x);
    let below = exponent_{{T}}(b.x);
    let q = twofold_divide_{{T}}(shift_exponents_{{T}}(a, -above), shift_exponents_{{T}}(b, -below));
    return twofold_add_{{T}}(twofold_log_{{T}}(q.x, power + above - below), twofold_{{T}}(q.y / q.x));
}

// log(a / b) for positive numbers of any size, in a quarter of the steps. Its absolute error is that
// of rounding a tenth.
fn short_log_ratio_{{T}}(a: {{T}}, b: {{T}}) -> {{V}} {
    let above = log_reduce_{{T}}(a);
    let below = log_reduce_{{T}}(b);
    let power = above.x - below.x;
    // Both terms of this sum are exact.
    let sum = exact_sum_{{T}}(power * short_ln2_{{T}}.x, above.y - below.y);
    let rest = fma(power, short_ln2_{{T}}.y, opaque_{{T}}(log_excess_{{T}}(above.y) - log_excess_{{T}}(below.y)));
    return {{V}}(sum.x, opaque_{{T}}(sum.y + opaque_{{T}}(rest)));
}

// m - a - a log(m / a), where m = 2^power * digits = a + gap.
fn deviance_{{T}}(a: {{T}}, digits: {{V}}, power: i32, gap: {{V}}) -> {{V}} {
    let mean = twofold_add_{{T}}(twofold_{{T}}(a), 0.5 * gap);
    let is_near = abs(gap.x) < 0.34 * mean.x;
    // The logarithm is n log(2) + 2 atanh(s). Near a, n is 0 and s is half the gap over the mean.
    let below = exponent_{{T}}(where_{{T}}(is_near, mean.x, a));
    let above = select(exponent_{{T}}(digits.x), below, is_near);
    var top = shift_exponents_{{T}}(select(digits, gap, is_near), -above);
    var bottom = shift_exponents_{{T}}(select(twofold_{{T}}(a), mean, is_near), -below);
    let rises = top.x * root_half_{{T}}.x > bottom.x;
    let falls = !is_near & (bottom.x * root_half_{{T}}.x > top.x);
    top = select(top, 2.0 * top, falls);
    bottom = select(bottom, 2.0 * bottom, rises);
    let n = {{F}}(power + above - below + i32(rises) - i32(falls));
    let s = twofold_divide_{{T}}(
        twofold_add_{{T}}(top, select(twofold_negative_{{T}}(bottom), {{V}}(), is_near)),
        twofold_add_{{T}}(bottom, select(top, bottom, is_near)),
    );
    let square = twofold_multiply_{{T}}(s, s);
    let series = ordered_sum_{{T}}(third_{{T}}.x, fma(square.x, atanh_series_{{T}}(square.x), third_{{T}}.y));
    let rest = 2.0 * twofold_multiply_{{T}}(twofold_multiply_{{T}}(s, square), series);
    // Near a, the first term of atanh cancels the gap but for gap * s.
    let lead = twofold_multiply_{{T}}(select(ln2_{{T}}, gap, is_near), select(twofold_{{T}}(n), s, is_near));
    let first = select(gap, lead, is_near);
    let logarithm = select(twofold_add_{{T}}(lead, twofold_add_{{T}}(2.0 * s, rest)), rest, is_near);
    let total = twofold_add_{{T}}(first, twofold_negative_{{T}}(bounded_product_{{T}}(logarithm, twofold_{{T}}(a))));
    return select(twofold_{{T}}({{2.0 ** (BIAS - 3)}}), total, less_equal_{{T}}(0.0, total.x));
}

// a^a exp(-a) / gamma(a + 1) for a > 0. It falls slowly from 1.
fn peak_{{T}}(a: {{T}}) -> {{T}} {
    if a < 1.0 { return peak_fit_{{T}}(a) * exp_{{T}}(a * moderate_log_{{T}}(max(a, least_normal_{{T}}))); }
    return peak_far_fit_{{T}}(1.0 / (a + 2.0)) / sqrt_{{T}}(a);
}

// peak(a) peak(b) / peak(a + b). The loop keeps compilers to one copy of the code.
fn peak_ratio_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    var ratio = {{F}}(1.0);
    for (var turn = hidden_zero; turn < 3u; turn++) {
        let value = peak_{{T}}(where_{{T}}(turn == 0u, max(a, b), where_{{T}}(turn == 1u, a + b, min(a, b))));
        ratio = where_{{T}}(turn == 1u, ratio / value, ratio * value);
    }
    return ratio;
}

// A node of Gauss and Legendre's rule on [0, 1], and its weight. The last comes first, so that a
// falling integrand is summed from its small end.
fn gauss_node_{{T}}(index: u32) -> {{V}} {
    let mirror = gauss_count_{{T}} - 1u - index;
    let row = gauss_half_{{T}}(min(index, mirror));
    return {{V}}(where_{{T}}(index < mirror, 1.0 - row.x, row.x), row.y);
}
{% endfor %}
