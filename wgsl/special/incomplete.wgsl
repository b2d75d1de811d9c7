// The incomplete gamma and beta functions. The tail on the far side of the mean comes from a series,
// a continued fraction or, for large parameters, a quadrature. So no loop grows with the arguments.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// The probability factor * exp(exponent). `rate` is the size of its logarithm's derivative with
// respect to log(x) for the gamma function, and to log(x / (1 - x)) for the beta function.
struct Tail_{{T}} { exponent: {{V}}, factor: {{T}}, rate: {{T}} }

const large_parameter_{{T}} = {{F}}({{24 if F == "f32" else 50}}.0);

fn tail_value_{{T}}(tail: Tail_{{T}}) -> {{T}} { return min(scaled_exp_{{T}}(tail.exponent, tail.factor), 1.0); }

fn other_tail_{{T}}(tail: Tail_{{T}}) -> Tail_{{T}} {
    let value = tail_value_{{T}}(tail);
    return Tail_{{T}}({{V}}(), 1.0 - value, tail.rate * value / (1.0 - value));
}

// How far the logarithm of the density of the log-odds has fallen, u to the left of the odds x / y.
// `slope` and `curvature` are its derivatives there. The gamma function has x = 0 or y = 0.
fn density_fall_{{T}}(u: {{T}}, slope: {{T}}, curvature: {{T}}, x: {{T}}, y: {{T}}) -> {{T}} {
    let bend = u * (y * exp_excess_fit_{{T}}(-y * u) + x * exp_excess_fit_{{T}}(x * u));
    return u * fma(curvature * bend, log_slope_fit_{{T}}(x * y * u * bend), slope);
}

// The integral of that density over all u > 0, as a multiple of its value at 0.
fn tail_integral_{{T}}(slope: {{T}}, curvature: {{T}}, x: {{T}}, y: {{T}}) -> {{T}} {
    var end = depth_{{T}} / (slope + sqrt(0.5 * depth_{{T}}) * sqrt(curvature));
    var sum = {{F}}(0.0);
    // The first three turns move the end to where the density has fallen by `depth`.
    for (var turn = hidden_zero; turn < gauss_count_{{T}} + 3u; turn++) {
        let node = select(gauss_node_{{T}}(turn - 3u), {{V}}(1.0, 0.0), turn < 3u);
        let fall = density_fall_{{T}}(end * node.x, slope, curvature, x, y);
        if turn < 3u { end *= sqrt(depth_{{T}} / fall); }
        sum = fma(node.y, exp_{{T}}(negative_{{T}}(fall)), sum);
    }
    return sum * end;
}

// The sum over k of the products of (first + j step) / (a + 1 + j) for j < k.
fn rising_series_{{T}}(a: {{T}}, first: {{T}}, step: {{T}}) -> {{T}} {
    var term = {{F}}(1.0);
    var sum = {{F}}(0.0);
    for (var j = {{F}}(hidden_zero); (term > negligible_{{T}} * (1.0 + sum)) & (j < 100.0); j += 1.0) {
        term *= fma(j, step, first) / (a + (j + 1.0));
        sum += term;
    }
    return 1.0 + opaque_{{T}}(sum);
}

// A continued fraction, as the sum of the differences of its convergents. `rest` lacks the first.
struct Fraction_{{T}} { first: {{T}}, rest: {{T}}, change: {{T}}, inverse: {{T}} }

fn start_fraction_{{T}}(denominator: {{T}}) -> Fraction_{{T}} {
    let first = normal_divide_{{T}}(1.0, denominator);
    return Fraction_{{T}}(first, 0.0, first, first);
}
fn extend_fraction_{{T}}(f: Fraction_{{T}}, numerator: {{T}}, denominator: {{T}}) -> Fraction_{{T}} {
    let carried = numerator * f.inverse;
    let inverse = 1.0 / (denominator + carried);
    let change = -f.change * (carried * inverse);
    return Fraction_{{T}}(f.first, f.rest + change, change, inverse);
}
fn isconverging_{{T}}(f: Fraction_{{T}}, m: {{T}}) -> bool {
    return (abs(f.change) > negligible_{{T}} * f.first) & (m < 120.0);
}

// The integral of t^(a - 1) (1 - step t)^(first / step - 1) from r to 1, where a log(r) > -1.
fn head_integral_{{T}}(a: {{T}}, r: {{T}}, logarithm: {{T}}, first: {{T}}, step: {{T}}) -> {{T}} {
    let leading = -logarithm * fma(a * logarithm, exp_excess_fit_{{T}}(a * logarithm), 1.0);
    var lack = a * leading;
    var coefficient = {{F}}(1.0);
    var sum = {{F}}(0.0);
    for (var k = {{F}}(1u + hidden_zero); (abs(coefficient) > negligible_{{T}} * k) & (k < 100.0); k += 1.0) {
        coefficient *= fma(k, step, -first) / k;
        lack = fma(lack, r, 1.0 - r);
        sum += coefficient * lack / (a + k);
    }
    return leading + opaque_{{T}}(sum);
}

// gammaincc(a, x) if `upper`, and otherwise gammainc(a, x), for positive, finite arguments.
fn gamma_tail_{{T}}(a: {{T}}, given: {{T}}, upper: bool) -> Tail_{{T}} {
    // For a small a the lower tail is nearly 1, so the upper is continued from x = 1 instead.
    let logarithm = log_{{T}}(given);
    let is_continued = upper & (a < 1.0) & (given < 1.0) & (a * logarithm > -1.0);
    let x = where_{{T}}(is_continued, 1.0, given);
    let is_above = x >= max(a, 1.0);
    let gap = exact_sum_{{T}}(x, negative_{{T}}(a));
    var ratio: {{T}};
    if a >= large_parameter_{{T}} {
        ratio = a * tail_integral_{{T}}(abs_{{T}}(gap.x), x, {{F}}(is_above), {{F}}(!is_above));
    } else if is_above {
        var f = start_fraction_{{T}}(gap.x + 1.0);
        for (var m = {{F}}(1u + hidden_zero); isconverging_{{T}}(f, m); m += 1.0) {
            f = extend_fraction_{{T}}(f, m * (a - m), gap.x + fma(2.0, m, 1.0));
        }
        ratio = a * (f.first + f.rest);
    } else {
        ratio = rising_series_{{T}}(a, x, 0.0);
    }
    var density = a;
    if is_continued {
        ratio += a * 2.718281828459045 * head_integral_{{T}}(a, given, logarithm, 1.0, 0.0);
        density *= exp_{{T}}(fma(a, logarithm, 1.0 - given));
    }
    let tail = Tail_{{T}}(twofold_negative_{{T}}(deviance_{{T}}(a, twofold_{{T}}(x), 0, gap)), peak_{{T}}(a) * ratio, density / ratio);
    if is_above == upper { return tail; }
    return other_tail_{{T}}(tail);
}

// a y - b x, which is a + b times the distance of x below the mean.
fn below_mean_{{T}}(a: {{T}}, b: {{T}}, x: {{V}}, y: {{V}}) -> {{V}} {
    return twofold_add_{{T}}(twofold_multiply_{{T}}(y, twofold_{{T}}(a)), twofold_multiply_{{T}}(x, twofold_{{T}}(negative_{{T}}(b))));
}

// The deviance of a from sum * x, plus that of b from sum * y.
fn beta_deviance_{{T}}(a: {{T}}, b: {{T}}, sum: {{V}}, x: {{V}}, y: {{V}}, gap: {{V}}) -> {{V}} {
    var total = {{V}}();
    for (var turn = hidden_zero; turn < 2u; turn++) {
        let is_first = turn == 0u;
        let share = select(y, x, is_first);
        let power = exponent_{{T}}(share.x) + 1;
        let digits = twofold_multiply_{{T}}(sum, shift_exponents_{{T}}(share, -power));
        let own_gap = select(gap, twofold_negative_{{T}}(gap), is_first);
        total = twofold_add_{{T}}(total, deviance_{{T}}(where_{{T}}(is_first, a, b), digits, power, own_gap));
    }
    return total;
}

// betainc(a, b, x) for an x that is not beyond the mean, or at most 1 / (1 + b) if a < 1.
fn near_beta_tail_{{T}}(a: {{T}}, b: {{T}}, x: {{V}}, y: {{V}}) -> Tail_{{T}} {
    let sum = exact_sum_{{T}}(a, b);
    let gap = below_mean_{{T}}(a, b, x, y);
    var ratio: {{T}};
    if min(a, b) >= large_parameter_{{T}} {
        ratio = tail_integral_{{T}}(gap.x, sum.x * x.x * y.x, x.x, y.x);
    } else if a >= 1.0 {
        // The even part of the usual fraction. In terms of the gap, nothing in it cancels.
        var f = start_fraction_{{T}}((gap.x + 1.0) * (a / (a + 1.0)));
        for (var m = {{F}}(1u + hidden_zero); isconverging_{{T}}(f, m); m += 1.0) {
            let inverse = 1.0 / (a + fma(2.0, m, -1.0));
            let shared_part = m * ((b - m) * x.x);
            let growth = ((a + (m - 1.0)) * inverse) * ((sum.x + (m - 1.0)) * x.x * inverse);
            let last = (a + m) / (a + fma(2.0, m, 1.0)) * (gap.x + fma(m, 1.0 + y.x, 1.0));
            f = extend_fraction_{{T}}(f, growth * shared_part, fma(shared_part, inverse, m) + last);
        }
        ratio = f.first + f.rest;
    } else {
        ratio = rising_series_{{T}}(a, sum.x * x.x, x.x);
    }
    let exponent = beta_deviance_{{T}}(a, b, sum, x, y, gap);
    let lifted = max(a, 1.0);
    let weight = min(lifted, b) * normal_divide_{{T}}(max(lifted, b), sum.x);
    return Tail_{{T}}(twofold_negative_{{T}}(exponent), weight * peak_ratio_{{T}}(a, b) * ratio, min(a, 1.0) / ratio);
}

// log(x) for an x between 1/2 and 1.
fn log_of_share_{{T}}(x: {{V}}) -> {{T}} { return moderate_log_{{T}}(x.x) + opaque_{{T}}(x.y / x.x); }

// betainc(a, b, x) for positive, finite arguments, where y is 1 - x.
fn beta_tail_{{T}}(a: {{T}}, b: {{T}}, x: {{V}}, y: {{V}}) -> Tail_{{T}} {
    let is_beyond = below_mean_{{T}}(max(a, 1.0), max(b, 1.0), x, y).x < 0.0;
    // For a small b the other tail is nearly 1, so this one is continued from y = start instead.
    let start = opaque_{{T}}(1.0 / (1.0 + max(a, 1.0)));
    let r = y.x / start;
    let logarithm = log_{{T}}(r);
    let is_continued = is_beyond & (b < 1.0) & (b * logarithm > -1.0);
    let swaps = is_beyond & !is_continued;
    let before = ordered_sum_{{T}}(1.0, negative_{{T}}(start));
    var tail = near_beta_tail_{{T}}(
        where_{{T}}(swaps, b, a),
        where_{{T}}(swaps, a, b),
        select(select(x, y, swaps), before, is_continued),
        select(select(y, x, swaps), twofold_{{T}}(start), is_continued),
    );
    if is_continued {
        let density = tail.rate * exp_{{T}}(-a * log_of_share_{{T}}(before));
        let growth = fma(density, head_integral_{{T}}(b, r, logarithm, a * start, start), 1.0);
        tail.factor *= growth;
        tail.rate = density * exp_{{T}}(b * logarithm + a * log_of_share_{{T}}(x)) / growth;
    }
    if swaps { return other_tail_{{T}}(tail); }
    return tail;
}

fn incomplete_gamma_{{T}}(a: {{T}}, x: {{T}}, upper: bool) -> {{T}} {
    let is_full = iszero_{{T}}(a) | isinf_{{T}}(x);
    let is_empty = iszero_{{T}}(x) | isinf_{{T}}(a);
    if !(less_equal_{{T}}(0.0, a) & less_equal_{{T}}(0.0, x)) | (is_full & is_empty) { return nan_{{T}}(); }
    if is_full | is_empty { return {{F}}(is_full != upper); }
    return tail_value_{{T}}(gamma_tail_{{T}}(a, x, upper));
}
fn gammainc_{{T}}(a: {{T}}, x: {{T}}) -> {{T}} { return incomplete_gamma_{{T}}(a, x, false); }
fn gammaincc_{{T}}(a: {{T}}, x: {{T}}) -> {{T}} { return incomplete_gamma_{{T}}(a, x, true); }

// Either tail at x, where y is 1 - x. A parameter of zero or infinity puts all the mass at one end.
fn incomplete_beta_{{T}}(a: {{T}}, b: {{T}}, x: {{V}}, y: {{V}}, upper: bool) -> {{T}} {
    let is_at_zero = iszero_{{T}}(a) | isinf_{{T}}(b);
    let is_at_one = iszero_{{T}}(b) | isinf_{{T}}(a);
    let is_valid = less_equal_{{T}}(0.0, a) & less_equal_{{T}}(0.0, b) & !(is_at_zero & is_at_one);
    if !(is_valid & isprobability_{{T}}(x.x) & isprobability_{{T}}(y.x)) { return nan_{{T}}(); }
    if iszero_{{T}}(x.x) | iszero_{{T}}(y.x) { return {{F}}(iszero_{{T}}(y.x) != upper); }
    if is_at_zero | is_at_one { return {{F}}(is_at_zero != upper); }
    if (a == 1.0) & (b == 1.0) { return where_{{T}}(upper, y.x, x.x); }
    return tail_value_{{T}}(
        beta_tail_{{T}}(where_{{T}}(upper, b, a), where_{{T}}(upper, a, b), select(x, y, upper), select(y, x, upper))
    );
}
{% for name, upper in [("betainc", "false"), ("betaincc", "true")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}, x: {{T}}) -> {{T}} {
    return incomplete_beta_{{T}}(a, b, twofold_{{T}}(x), ordered_sum_{{T}}(1.0, negative_{{T}}(x)), {{upper}});
}
{% endfor %}
{% endfor %}
