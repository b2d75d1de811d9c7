// Distribution functions and their inverses, in terms of the incomplete gamma and beta functions.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

fn chdtr_{{T}}(df: {{T}}, x: {{T}}) -> {{T}} { return gammainc_{{T}}(0.5 * df, half_of_{{T}}(x)); }
fn chdtrc_{{T}}(df: {{T}}, x: {{T}}) -> {{T}} { return gammaincc_{{T}}(0.5 * df, half_of_{{T}}(x)); }
fn chdtri_{{T}}(df: {{T}}, p: {{T}}) -> {{T}} { return 2.0 * gammainccinv_{{T}}(0.5 * df, p); }
fn half_of_{{T}}(x: {{T}}) -> {{T}} { return scalbn_{{T}}(x, -1); }

{% for suffix, upper in [("", "false"), ("c", "true")] %}
fn gdtr{{suffix}}_{{T}}(rate: {{T}}, shape: {{T}}, x: {{T}}) -> {{T}} {
    return nan_unless_{{T}}(!isnegative_{{T}}(x), incomplete_gamma_{{T}}(shape, opaque_{{T}}(rate * x), {{upper}}));
}

fn pdtr{{suffix}}_{{T}}(count: {{T}}, mean: {{T}}) -> {{T}} {
    if isnegative_{{T}}(count) { return nan_{{T}}(); }
    if iszero_{{T}}(mean) { return {{F}}(!{{upper}}); }
    return incomplete_gamma_{{T}}(floor_{{T}}(count) + 1.0, mean, !{{upper}});
}

fn fdtr{{suffix}}_{{T}}(dfn: {{T}}, dfd: {{T}}, x: {{T}}) -> {{T}} { return f_tail_{{T}}(dfn, dfd, x, {{upper}}); }
{% endfor %}

// Either tail of the beta distribution, where the odds are first * second / divisor.
fn tail_at_odds_{{T}}(a: {{T}}, b: {{T}}, first: {{T}}, second: {{T}}, divisor: {{T}}, upper: bool) -> {{T}} {
    let shifts = vec3(exponent_{{T}}(first), exponent_{{T}}(second), exponent_{{T}}(divisor));
    let top = exact_product_{{T}}(shift_exponent_{{T}}(first, -shifts.x), shift_exponent_{{T}}(second, -shifts.y));
    let bottom = twofold_{{T}}(shift_exponent_{{T}}(divisor, -shifts.z));
    // Odds whose low part would underflow stop short, and the tail goes on as a power of them.
    let power = shifts.x + shifts.y - shifts.z;
    let kept = clamp(power, -{{BIAS - 2 * M - 4}}, {{BIAS - 2 * M - 4}});
    let above = shift_exponents_{{T}}(top, min(kept, 0));
    let below = shift_exponents_{{T}}(bottom, min(-kept, 0));
    let sum = twofold_add_{{T}}(above, below);
    let x = twofold_divide_{{T}}(above, sum);
    let y = twofold_divide_{{T}}(below, sum);
    let tail = beta_tail_{{T}}(
        where_{{T}}(upper, b, a), where_{{T}}(upper, a, b), select(x, y, upper), select(y, x, upper)
    );
    let steps = twofold_multiply_{{T}}(ln2_{{T}}, twofold_{{T}}(negative_{{T}}({{F}}(abs(power - kept)))));
    let fall = bounded_product_{{T}}(steps, twofold_{{T}}(where_{{T}}(power < 0, a, b)));
    let is_shrinking = (power > 0) == upper;
    let exponent = select(tail.exponent, twofold_add_{{T}}(tail.exponent, fall), is_shrinking);
    let value = tail_value_{{T}}(Tail_{{T}}(exponent, tail.factor, 0.0));
    return where_{{T}}(is_shrinking, value, fma(value - 1.0, expm1_{{T}}(fall.x), value));
}

fn f_tail_{{T}}(dfn: {{T}}, dfd: {{T}}, x: {{T}}, upper: bool) -> {{T}} {
    if !(ispositive_{{T}}(dfn) & ispositive_{{T}}(dfd) & less_equal_{{T}}(0.0, x)) { return nan_{{T}}(); }
    if isinf_{{T}}(x) { return {{F}}(!upper); }
    if isinf_{{T}}(dfn) | isinf_{{T}}(dfd) { return nan_{{T}}(); }
    if iszero_{{T}}(x) { return {{F}}(upper); }
    // More freedom changes nothing, and would keep the tail from being a power of extreme odds.
    let above = min(dfn, {{2.0 ** (BIAS - 3 * M - 8)}});
    let below = min(dfd, {{2.0 ** (BIAS - 3 * M - 8)}});
    return tail_at_odds_{{T}}(0.5 * above, 0.5 * below, above, x, below, upper);
}

fn fdtri_{{T}}(dfn: {{T}}, dfd: {{T}}, p: {{T}}) -> {{T}} {
    let at = beta_root_{{T}}(0.5 * dfn, 0.5 * dfd, p, false);
    let odds = where_{{T}}(iszero_{{T}}(at.y), infinity_{{T}}(), moderate_divide_{{T}}(at.x, at.y));
    let x = scaled_exp_{{T}}(at.rest, divide_{{T}}(dfd, dfn) * odds);
    return nan_unless_{{T}}(!isnan_{{T}}(at.x), x);
}

// With more degrees of freedom, Student's distribution is the normal one to the last digit.
const most_freedom_{{T}} = {{F}}({{2.0 ** (M + 24)}});

fn stdtr_{{T}}(df: {{T}}, t: {{T}}) -> {{T}} {
    if !ispositive_{{T}}(df) | isnan_{{T}}(t) { return nan_{{T}}(); }
    if iszero_{{T}}(t) { return 0.5; }
    if isinf_{{T}}(df) { return ndtr_{{T}}(t); }
    if isinf_{{T}}(t) { return {{F}}(!signbit_{{T}}(t)); }
    let freedom = minimum_{{T}}(df, most_freedom_{{T}});
    let tail = 0.5 * tail_at_odds_{{T}}(0.5, 0.5 * freedom, abs_{{T}}(t), abs_{{T}}(t), freedom, true);
    return where_{{T}}(signbit_{{T}}(t), tail, 1.0 - tail);
}

fn stdtrit_{{T}}(df: {{T}}, p: {{T}}) -> {{T}} {
    let freedom = minimum_{{T}}(df, most_freedom_{{T}});
    let at = beta_root_{{T}}(0.5, 0.5 * freedom, 2.0 * minimum_{{T}}(p, 1.0 - p), true);
    let ratio = moderate_divide_{{T}}(moderate_sqrt_{{T}}(freedom * at.x), moderate_sqrt_{{T}}(at.y));
    let size = where_{{T}}(iszero_{{T}}(at.y), infinity_{{T}}(), ratio);
    let t = negate_if_{{T}}(p < 0.5, scaled_exp_{{T}}(0.5 * at.rest, size));
    return nan_unless_{{T}}(!isnan_{{T}}(at.x), t);
}
{% endfor %}
