// The functions of xgpu.special.
{% from "math/formats.jinja" import formats, complex_of %}
{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}

// erfc(w) * 2^power for a twofold w >= 1/2.
fn erfc_tail_{{T}}(w: {{V}}, power: i32) -> {{T}} {
    let square = twofold_multiply_{{T}}(w, w);
    let e = exp_parts_{{T}}(-square.x, -square.y);
    // The factor (1 + fit) / (1 + 2 w), as a short part, whose products with halves are exact, and a rest.
    let fit = opaque_{{T}}(erfc_series_{{T}}((w.x - 3.0) / (w.x + 3.0)));
    let inverse = 1.0 / fma(2.0, w.x, 1.0);
    let short = halves_{{T}}(fma(fit, inverse, inverse)).x;
    let parts = halves_{{T}}(w.x);
    let excess = opaque_{{T}}(opaque_{{T}}(fma(-2.0 * short, parts.x, opaque_{{T}}(1.0 - short))) + fit);
    let rest = opaque_{{T}}(fma(-2.0 * short, parts.y + w.y, excess) * inverse);
    let head = halves_{{T}}(e.head);
    let sum = ordered_sum_{{T}}(short, short * head.x);
    let least = opaque_{{T}}(fma(rest, exp_digits_{{T}}(e), fma(short, head.y, sum.y)));
    return rescale_{{T}}(sum.x + opaque_{{T}}(fma(short, e.tail, least)), e.power + power);
}

// erfc(w) * 2^power for any twofold w that bounded_erf_argument has let through.
fn scaled_erfc_{{T}}(w: {{V}}, power: i32) -> {{T}} {
    let unit = power_of_two_{{T}}(power);
    let tail = erfc_tail_{{T}}(w * copysign_{{T}}(1.0, w.x), power);
    let rest = ordered_sum_{{T}}(1.0, -w.x);
    let central = rest.x + opaque_{{T}}(fma(-w.x, erf_series_{{T}}(w.x * w.x), rest.y - w.y));
    let outer = where_{{T}}(signbit_{{T}}(w.x), 2.0 * unit - tail, tail);
    return where_{{T}}(iswithin_{{T}}(w.x, 0.5), opaque_{{T}}(central) * unit, outer);
}

// Past this limit every tail has underflowed.
fn bounded_erf_argument_{{T}}(x: {{T}}) -> {{T}} {
    return clamp(x, -{{1.5 * BIAS ** 0.5}}, {{1.5 * BIAS ** 0.5}});
}

fn erf_{{T}}(x: {{T}}) -> {{T}} {
    // Scaled up, so that the second term of a tiny result is not subnormal.
    let lifted = opaque_{{T}}(x * {{2.0 ** M}});
    let central = opaque_{{T}}(fma(lifted, erf_series_{{T}}(x * x), lifted)) * {{2.0 ** -M}};
{% if F == "f32" %}
    // erfc is a quarter of an exponential, whose argument is small where erfc is large enough to matter.
    let t = opaque_{{T}}(min(abs(x), 4.0) - 0.8125);
    let e = exp_parts_{{T}}(t * log_erfc_series_{{T}}(t), log_erfc_offset_{{T}});
    let unit = power_of_two_{{T}}(e.power - 2);
    let outer = fma(-unit, opaque_{{T}}(e.head + e.tail), opaque_{{T}}(1.0 - unit));
{% else %}
    let outer = 1.0 - erfc_tail_{{T}}({{V}}(abs(bounded_erf_argument_{{T}}(x)), 0.0), 0);
{% endif %}
    return copysign_{{T}}(where_{{T}}(iswithin_{{T}}(x, 0.75) | isnan_{{T}}(x), central, outer), x);
}
fn erfc_{{T}}(x: {{T}}) -> {{T}} {
    return where_{{T}}(
        isnan_{{T}}(x), x, scaled_erfc_{{T}}({{V}}(bounded_erf_argument_{{T}}(x), 0.0), 0)
    );
}
fn ndtr_{{T}}(x: {{T}}) -> {{T}} {
    let w = twofold_multiply_{{T}}({{V}}(bounded_erf_argument_{{T}}(x), 0.0), -root_half_{{T}});
    return where_{{T}}(isnan_{{T}}(x), x, scaled_erfc_{{T}}(w, -1));
}

fn expit_{{T}}(x: {{T}}) -> {{T}} {
    let e = exp_parts_{{T}}(-abs(x), 0.0);
    let digits = exp_twofold_{{T}}(e, 1.0);
    let small = digits * power_of_two_{{T}}(max(e.power, -{{BIAS}}));
    let divisor = ordered_sum_{{T}}(1.0, small.x) + {{V}}(0.0, small.y);
    let left = signbit_{{T}}(x);
    let ratio = twofold_round_{{T}}(
        twofold_divide_{{T}}(select({{V}}(1.0, 0.0), digits, left), divisor)
    );
    return where_{{T}}(isnan_{{T}}(x), x, rescale_{{T}}(ratio, select(0, e.power, left)));
}

fn logit_{{T}}(x: {{T}}) -> {{T}} {
    // Near 1/2 the odds are 1 + (2 x - 1) / (1 - x), whose second term keeps its digits.
    let central = x > 0.25;
    let top = where_{{T}}(central, fma(2.0, x, -1.0), shift_exponent_{{T}}(x, {{2 * M}}));
    let ratio = twofold_divide_{{T}}({{V}}(opaque_{{T}}(top), 0.0), ordered_sum_{{T}}(1.0, -x));
    let odds = twofold_add_{{T}}(ratio, {{V}}({{F}}(central), 0.0));
    let result = log_of_twofold_{{T}}(odds, select(-{{2 * M}}, 0, central));
    let outside = where_{{T}}(equal_{{T}}(x, 1.0), infinity_{{T}}(), nan_{{T}}());
    return log_or_special_{{T}}(x, where_{{T}}(iswithin_{{T}}(x, 1.0), result, outside))
        + where_{{T}}(isinf_{{T}}(x), nan_{{T}}(), 0.0);
}

// The twofold gammaln of a positive, finite x. Its exponential needs the more precise logarithm.
{% for name, log in [("twofold_gammaln", "twofold_log"), ("short_gammaln", "short_log")] %}
fn {{name}}_{{T}}(x: {{T}}) -> {{V}} {
    // Below 7.5, gamma(x) is gamma(2 + t) times or over a short product.
    let whole = round_{{T}}(x);
    let t = opaque_{{T}}(x - whole);
    let first = where_{{T}}(
        whole == 2.0, 1.0, where_{{T}}(whole > 2.0, t + 2.0, shift_exponent_{{T}}(x, {{2 * M}}))
    );
    let second = select(
        {{V}}(where_{{T}}(whole > 3.0, t + 3.0, 1.0), 0.0), ordered_sum_{{T}}(1.0, x), whole == 0.0
    );
    var product = twofold_multiply_{{T}}({{V}}(first, 0.0), second);
    if whole > 4.0 {
        var others = opaque_{{T}}(t + 4.0);
    {% for k in [5, 6] %}
        others *= where_{{T}}(whole > {{k}}.0, opaque_{{T}}(t + {{k}}.0), 1.0);
    {% endfor %}
        product = twofold_multiply_{{T}}(product, {{V}}(others, 0.0));
    }

    let large = whole > 7.0;
    let logarithm = {{log}}_{{T}}(
        where_{{T}}(large, x, product.x), select(0, -{{2 * M}}, whole < 2.0)
    );
    if large {
        // Stirling's formula, at a sixteenth of its size so that only the last step can overflow.
        let factor = twofold_add_{{T}}(logarithm, {{V}}(-1.0, 0.0));
        let leading = twofold_multiply_{{T}}(factor, ordered_sum_{{T}}(x, -0.5) * 0.0625) * 16.0;
        let inverse = 1.0 / x;
        let rest = fma(inverse, stirling_series_{{T}}(inverse * inverse), stirling_offset_{{T}}.x);
        return {{V}}(leading.x, leading.y + rest);
    }
    let rise = exact_product_{{T}}(t, gammaln_series_{{T}}(t));
    let slope = ordered_sum_{{T}}(one_minus_euler_{{T}}.x, rise.x);
    let near = twofold_multiply_{{T}}(
        {{V}}(slope.x, slope.y + (rise.y + one_minus_euler_{{T}}.y)), {{V}}(t, 0.0)
    );
    let steps = {{V}}(logarithm.x, logarithm.y + product.y / product.x)
        * where_{{T}}(whole < 2.0, -1.0, 1.0);
    let sum = exact_sum_{{T}}(near.x, steps.x);
    return {{V}}(sum.x, opaque_{{T}}(sum.y + (near.y + steps.y)));
}
{% endfor %}

fn gammaln_{{T}}(x: {{T}}) -> {{T}} {
    let size = abs_{{T}}(x);
    let positive = short_gammaln_{{T}}(size);
    var result = where_{{T}}(
        isfinite_{{T}}(positive.x), twofold_round_{{T}}(positive), infinity_{{T}}()
    );
    if signbit_{{T}}(x) & !isnegligible_{{T}}(x) {
        // gamma(x) gamma(-x) = -pi / (x sin(pi x)).
        let sine = abs(sincospi_{{T}}(x).x);
        let product = twofold_multiply_{{T}}(exact_product_{{T}}(size, sine), inverse_pi_{{T}});
        let logarithm = short_log_{{T}}(product.x, 0) + {{V}}(0.0, product.y / product.x);
        result = where_{{T}}(
            sine == 0.0, infinity_{{T}}(), -twofold_add_{{T}}(logarithm, positive).x
        );
    }
    return where_{{T}}(
        isregular_{{T}}(x), result, where_{{T}}(iszero_{{T}}(x), infinity_{{T}}(), x)
    );
}

{% for D in [T, C] %}
fn xlogy_{{D}}(x: {{D}}, y: {{D}}) -> {{D}} {
    return where_{{D}}(
        iszero_{{D}}(x) & !isnan_{{D}}(y), {{D}}(), multiply_{{D}}(x, opaque_{{D}}(log_{{D}}(y)))
    );
}
{% endfor %}
{% endfor %}
