// The gamma and beta functions, digamma, and the zeta functions.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

fn ispole_{{T}}(x: {{T}}) -> bool { return less_equal_{{T}}(x, 0.0) & iswhole_{{T}}(x); }

// factor * exp(exponent).
struct Scaled_{{T}} { exponent: {{V}}, factor: {{T}} }

// gammaln(x) for x > 0, cut off long after gamma has overflowed.
fn gamma_exponent_{{T}}(x: {{T}}) -> {{V}} {
    let parts = twofold_gammaln_{{T}}(minimum_{{T}}(x, {{2.0 ** (BIAS - 16)}}));
    return exact_sum_{{T}}(parts.x, parts.y);
}

// gamma(x) for a finite x > 0.
fn positive_gamma_{{T}}(x: {{T}}) -> Scaled_{{T}} {
    if iswhole_{{T}}(x) & (x < {{15 if F == "f32" else 24}}.0) {
        // These factorials are exact.
        var product = {{F}}(1.0);
        for (var k = {{F}}(2u + hidden_zero); k < x; k += 1.0) { product *= k; }
        return Scaled_{{T}}({{V}}(), product);
    }
    return Scaled_{{T}}(gamma_exponent_{{T}}(x), 1.0);
}

// gamma(x) for a finite x that is no pole.
fn gamma_parts_{{T}}(x: {{T}}) -> Scaled_{{T}} {
    let size = abs_{{T}}(x);
    if iswithin_{{T}}(x, {{2.0 ** -(M + 2)}}) {
        return Scaled_{{T}}(twofold_negative_{{T}}(twofold_log_{{T}}(x, 0)), copysign_{{T}}(1.0, x));
    }
    let parts = positive_gamma_{{T}}(size);
    if signbit_{{T}}(x) { return Scaled_{{T}}(twofold_negative_{{T}}(parts.exponent), divide_{{T}}(pi_{{T}}.x, size * sincospi_{{T}}(x).x)); }
    return parts;
}

// Whether gamma(x) is gamma(2 + t) times or over a short product, for t within 1/2 of zero.
fn is_small_argument_{{T}}(x: {{T}}) -> bool {
    return !signbit_{{T}}(x) & iswithin_{{T}}(x, 7.5) & !iswithin_{{T}}(x, {{2.0 ** -(M + 2)}});
}

// That gamma(x), as a numerator and a denominator.
fn small_gamma_{{T}}(x: {{T}}) -> {{V}} {
    let whole = round_{{T}}(x);
    let t = opaque_{{T}}(x - whole);
    let exponent = t * opaque_{{T}}(fma(t, gammaln_series_{{T}}(t), one_minus_euler_{{T}}.x));
    var product = {{F}}(1.0);
{% for k in range(2, 7) %}
    product = opaque_{{T}}(product * where_{{T}}(whole > {{k}}.0, opaque_{{T}}(t + {{k}}.0), 1.0));
{% endfor %}
    let below = where_{{T}}(whole == 0.0, fma(x, x, x), where_{{T}}(whole == 1.0, x, 1.0));
    return {{V}}(opaque_{{T}}(exp_{{T}}(exponent) * product), below);
}

fn gamma_{{T}}(x: {{T}}) -> {{T}} {
    if !is_small_argument_{{T}}(x) {
        if iszero_{{T}}(x) { return copysign_{{T}}(infinity_{{T}}(), x); }
        if ispole_{{T}}(x) | !isfinite_{{T}}(x) { return nan_unless_{{T}}(ispositive_{{T}}(x), x); }
        let parts = gamma_parts_{{T}}(x);
        return scaled_exp_{{T}}(parts.exponent, parts.factor);
    }
    let ratio = small_gamma_{{T}}(x);
    return moderate_divide_{{T}}(ratio.x, ratio.y);
}

fn rgamma_{{T}}(x: {{T}}) -> {{T}} {
    if !is_small_argument_{{T}}(x) {
        if iszero_{{T}}(x) | isnan_{{T}}(x) { return x; }
        if ispole_{{T}}(x) | isinf_{{T}}(x) { return 0.0; }
        let parts = gamma_parts_{{T}}(x);
        return scaled_exp_{{T}}(twofold_negative_{{T}}(parts.exponent), reciprocal_{{T}}(parts.factor));
    }
    let ratio = small_gamma_{{T}}(x);
    return moderate_divide_{{T}}(ratio.y, ratio.x);
}

fn gammasgn_{{T}}(x: {{T}}) -> {{T}} {
    let is_negative = signbit_{{T}}(x) & (iszero_{{T}}(x) | !iswhole_{{T}}(0.5 * floor_{{T}}(x)));
    return nan_unless_{{T}}(!isnan_{{T}}(x) & (iszero_{{T}}(x) | !ispole_{{T}}(x)), where_{{T}}(is_negative, -1.0, 1.0));
}

fn loggamma_{{T}}(x: {{T}}) -> {{T}} { return nan_unless_{{T}}(!isnegative_{{T}}(x), gammaln_{{T}}(x)); }

// The beta function of positive, finite arguments.
fn positive_beta_{{T}}(a: {{T}}, b: {{T}}) -> Scaled_{{T}} {
    let small = minimum_{{T}}(a, b);
    let large = maximum_{{T}}(a, b);
    let sum = ordered_sum_{{T}}(large, small);
    // This is large * log(large / sum), which keeps its digits however small the other is.
    let first = twofold_add_{{T}}(deviance_{{T}}(large, sum, 0, twofold_{{T}}(small)), twofold_{{T}}(negative_{{T}}(small)));
    let second = bounded_product_{{T}}(log_ratio_{{T}}(twofold_{{T}}(small), sum, 0), twofold_{{T}}(small));
    return Scaled_{{T}}(twofold_add_{{T}}(first, second), sum.x / large / peak_ratio_{{T}}(a, b) / small);
}

// The beta function of finite arguments, by reflection where they are negative.
fn beta_parts_{{T}}(first: {{T}}, second: {{T}}) -> Scaled_{{T}} {
    let a = minimum_{{T}}(first, second);
    let b = maximum_{{T}}(first, second);
    let sum = exact_sum_{{T}}(a, b);
    var arguments = {{V}}(a, b);
    var factor = {{F}}(1.0);
    var is_inverted = false;
    if ispole_{{T}}(a) | ispole_{{T}}(b) {
        // The poles above and below the line cancel only here.
        if !(iswhole_{{T}}(b) & ispositive_{{T}}(b) & (sum.x < 1.0)) { return Scaled_{{T}}({{V}}(), infinity_{{T}}()); }
        arguments.x = 1.0 - sum.x;
        factor = where_{{T}}(iswhole_{{T}}(0.5 * b), 1.0, -1.0);
    } else if signbit_{{T}}(a) {
        let sine = sincospi_{{T}}(a).x;
        is_inverted = signbit_{{T}}(b) | ispositive_{{T}}(sum.x);
        if ispositive_{{T}}(sum.x) {
            arguments = {{V}}(1.0 - a, sum.x);
            factor = pi_{{T}}.x / (sine * b);
        } else {
            arguments = select({{V}}(1.0 - sum.x, b), {{V}}(1.0 - a, 1.0 - b), is_inverted);
            factor = sincospi_of_twofold_{{T}}(sum).x / sine;
            if is_inverted { factor *= pi_{{T}}.x / (sincospi_{{T}}(b).x * (1.0 - sum.x)); }
        }
    }
    let parts = positive_beta_{{T}}(arguments.x, arguments.y);
    if is_inverted { return Scaled_{{T}}(twofold_negative_{{T}}(parts.exponent), factor / parts.factor); }
    return Scaled_{{T}}(parts.exponent, factor * parts.factor);
}

// The limit where an argument is infinite, or NaN.
fn beta_limit_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let other = minimum_{{T}}(a, b);
    let limit = where_{{T}}(ispole_{{T}}(other), 1.0, gammasgn_{{T}}(other)) * infinity_{{T}}();
    return where_{{T}}(ispositive_{{T}}(other), 0.0, nan_unless_{{T}}(!isnan_{{T}}(other), limit));
}

fn beta_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    if !(isfinite_{{T}}(a) & isfinite_{{T}}(b)) { return beta_limit_{{T}}(a, b); }
    if (equal_{{T}}(a, 1.0) | equal_{{T}}(b, 1.0)) & isregular_{{T}}(a) & isregular_{{T}}(b) {
        return reciprocal_{{T}}(where_{{T}}(equal_{{T}}(a, 1.0), b, a));
    }
    let parts = beta_parts_{{T}}(a, b);
    return scaled_exp_{{T}}(parts.exponent, parts.factor);
}

fn betaln_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    if !(isfinite_{{T}}(a) & isfinite_{{T}}(b)) { return log_{{T}}(abs_{{T}}(beta_limit_{{T}}(a, b))); }
    if equal_{{T}}(abs_{{T}}(a), 1.0) & equal_{{T}}(abs_{{T}}(b), 1.0) & ispositive_{{T}}(max(a, b)) { return 0.0; }
    let parts = beta_parts_{{T}}(a, b);
    let total = twofold_add_{{T}}(parts.exponent, twofold_log_{{T}}(parts.factor, 0)).x;
    return where_{{T}}(isregular_{{T}}(parts.factor), total, log_{{T}}(abs_{{T}}(parts.factor)));
}

fn psi_{{T}}(x: {{T}}) -> {{T}} {
    let is_reflected = signbit_{{T}}(x) & !iswithin_{{T}}(x, {{2.0 ** -M}});
    let s = where_{{T}}(is_reflected, 1.0 - x, x);
    var result: {{T}};
    if s < 2.0 {
        let is_low = s < 1.0;
        let t = opaque_{{T}}(s + {{F}}(is_low));
        let from_root = opaque_{{T}}(s - opaque_{{T}}(digamma_root_{{T}}.x - {{F}}(is_low))) - digamma_root_{{T}}.y;
        result = from_root * digamma_fit_{{T}}(t) / t - where_{{T}}(is_low, reciprocal_{{T}}(s), 0.0);
    } else {
        result = log_{{T}}(s) - digamma_far_fit_{{T}}(1.0 / (s + 2.0)) / s;
    }
    if is_reflected {
        let point = sincospi_{{T}}(x);
        result = nan_unless_{{T}}(!iswhole_{{T}}(x), result - pi_{{T}}.x * divide_{{T}}(point.y, point.x));
    }
    return where_{{T}}(isfinite_{{T}}(x), result, nan_unless_{{T}}(ispositive_{{T}}(x), x));
}

// q^s zeta(s, q) / max(q, 1) for q > 0, by Euler and Maclaurin's formula. `excess` is s - 1.
fn zeta_sum_{{T}}(s: {{T}}, excess: {{T}}, q: {{T}}) -> {{T}} {
    {% set terms = 6 if F == "f32" else 10 %}
    let unit = reciprocal_{{T}}(max(q, 1.0));
    var sum = {{F}}(0.0);
    for (var k = {{terms}}u + hidden_zero; k > 0u; k--) {
        let term = exp_{{T}}(-s * log1p_{{T}}({{F}}(k) / q));
        var weight = unit;
        if (k == {{terms}}u) & (term > 0.0) {
            let end = q + {{terms}}.0;
            weight = fma(unit, 0.5 + zeta_corrections_{{T}}(s, 1.0 / end), divide_{{T}}(end * unit, excess));
        }
        sum = fma(term, weight, sum);
    }
    return unit + opaque_{{T}}(sum);
}

// A multiple of zeta(s, q), for s > 1.
fn scaled_zeta_{{T}}(s: {{T}}, q: {{T}}, scale: Scaled_{{T}}) -> {{T}} {
    if isnan_{{T}}(s) | isnan_{{T}}(q) | less_{{T}}(s, 1.0) { return nan_{{T}}(); }
    if equal_{{T}}(s, 1.0) | ispole_{{T}}(q) { return infinity_{{T}}(); }
    if signbit_{{T}}(q) & !iswhole_{{T}}(s) { return nan_{{T}}(); }
    if isinf_{{T}}(q) { return 0.0; }
    // The terms of negative base are the difference of two more such sums.
    let is_split = signbit_{{T}}(q);
    let sign = where_{{T}}(iswhole_{{T}}(0.5 * s), 1.0, -1.0);
    let power = minimum_{{T}}(s, {{2.0 ** (BIAS - 16)}});
    var total = {{F}}(0.0);
    for (var part = hidden_zero; part < select(1u, 3u, is_split); part++) {
        var start = exact_sum_{{T}}(q, where_{{T}}(is_split, negative_{{T}}(floor_{{T}}(q)), 0.0));
        var weight = {{F}}(1.0);
        if part > 0u {
            start = exact_sum_{{T}}(where_{{T}}(part == 1u, ceil_{{T}}(q), 1.0), negative_{{T}}(q));
            weight = where_{{T}}(part == 1u, sign, negative_{{T}}(sign));
        }
        let logarithm = twofold_add_{{T}}(twofold_log_{{T}}(start.x, 0), twofold_{{T}}(start.y / start.x));
        let fall = twofold_multiply_{{T}}(logarithm, twofold_{{T}}(power - {{F}}(start.x > 1.0)));
        let sum = zeta_sum_{{T}}(power, power - 1.0, start.x);
        let term = scaled_exp_{{T}}(twofold_add_{{T}}(scale.exponent, twofold_negative_{{T}}(fall)), weight * scale.factor * sum);
        total = opaque_{{T}}(total + term);
    }
    return total;
}

fn hurwitz_zeta_{{T}}(s: {{T}}, q: {{T}}) -> {{T}} { return scaled_zeta_{{T}}(s, q, Scaled_{{T}}({{V}}(), 1.0)); }

fn polygamma_{{T}}(n: {{T}}, x: {{T}}) -> {{T}} {
    if iszero_{{T}}(n) { return psi_{{T}}(x); }
    if !(ispositive_{{T}}(n) & iswhole_{{T}}(n) & isfinite_{{T}}(n)) { return nan_{{T}}(); }
    return negate_if_{{T}}(iswhole_{{T}}(0.5 * n), scaled_zeta_{{T}}(n + 1.0, x, positive_gamma_{{T}}(n + 1.0)));
}

fn riemann_zeta_{{T}}(x: {{T}}) -> {{T}} {
    if !isfinite_{{T}}(x) { return nan_unless_{{T}}(ispositive_{{T}}(x), 1.0); }
    if (x > -{{2.0 ** -(M // 2 + 2)}}) & (x <= 1.0) {
        return divide_{{T}}(fma(x, zeta_fit_{{T}}(x), 0.5), x - 1.0);
    }
    let is_reflected = signbit_{{T}}(x);
    let excess = where_{{T}}(is_reflected, negative_{{T}}(x), x - 1.0);
    let sum = zeta_sum_{{T}}(where_{{T}}(is_reflected, 1.0 - x, x), excess, 1.0);
    if !is_reflected { return sum; }
    let exponent = twofold_add_{{T}}(gamma_exponent_{{T}}(excess), bounded_product_{{T}}(log_two_pi_{{T}}, twofold_{{T}}(x)));
    return scaled_exp_{{T}}(exponent, (excess * sum) * sincospi_{{T}}(0.5 * x).x * inverse_pi_{{T}}.x);
}
{% endfor %}
