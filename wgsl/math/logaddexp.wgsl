// log(exp(a) + exp(b)).
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// exp(x) = 2^power * (1 + rest * ratio), with all the digits of a twofold number.
struct LongExponential_{{T}} { power: i32, rest: {{V}}, ratio: {{V}} }

fn long_exp_{{T}}(x: {{T}}) -> LongExponential_{{T}} {
    let power = round(x * 1.4426950408889634);
    let head = fma(power, -short_ln2_{{T}}.x, opaque_{{T}}(x));
    let rest = twofold_add_{{T}}(
        {{V}}(head, 0.0), twofold_multiply_{{T}}({{V}}(-power, 0.0), ln2_past_short_{{T}})
    );
    // The series times a factorial, so that its coefficients are whole numbers, and exact.
    var coefficient = {{F}}(1.0);
    var series = {{V}}(1.0, 0.0);
    for (var n = {{11 if F == "f32" else 22}}; n > 1; n--) {
        coefficient = opaque_{{T}}(coefficient * {{F}}(n));
        let term = twofold_multiply_{{T}}(series, rest);
        let sum = ordered_sum_{{T}}(coefficient, term.x);
        series = {{V}}(sum.x, sum.y + term.y);
    }
    return LongExponential_{{T}}(i32(power), rest, twofold_divide_{{T}}(series, {{V}}(coefficient, 0.0)));
}

// exp(larger) + exp(smaller) - 1, where that is near zero. It is summed at the scale of its terms.
fn excess_over_one_{{T}}(larger: {{T}}, smaller: {{T}}) -> {{T}} {
    let a = long_exp_{{T}}(larger);
    let b = long_exp_{{T}}(smaller);
    let whole = exact_sum_{{T}}(1.0, rescale_{{T}}(power_of_two_{{T}}(a.power) - 1.0, -b.power));
    let from_a = twofold_multiply_{{T}}(shift_exponents_{{T}}(a.rest, a.power - b.power), a.ratio);
    let from_b = twofold_multiply_{{T}}(b.rest, b.ratio);
    return rescale_{{T}}(twofold_add_{{T}}(twofold_add_{{T}}(whole, from_a), from_b).x, b.power);
}

fn logaddexp_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let larger = maximum_{{T}}(a, b);
    // The exponential would magnify the rounding of the difference. FXC fails on `-larger`.
    let gap = exact_sum_{{T}}(min(a, b), negative_{{T}}(larger));
    let e = exp_parts_{{T}}(gap.x, gap.y);
    let matters = isfinite_{{T}}(larger) & iswithin_{{T}}(gap.x, {{BIAS}}.0);
    // Tiny terms are scaled up, so as not to be subnormal. log1p is linear for them at either scale.
    let lifts = iswithin_{{T}}(larger, 1.0) & (e.power < -{{3 * M}});
    let power = e.power + select(0, {{M + 2}}, lifts);
    let increase = opaque_{{T}}(log1p_{{T}}(rescale_{{T}}(exp_twofold_{{T}}(e, 1.0).x, power)));
    let sum = opaque_{{T}}(fma(larger, where_{{T}}(lifts, {{2.0 ** (M + 2)}}, 1.0), increase));
    var result = sum * where_{{T}}(lifts, {{2.0 ** -(M + 2)}}, 1.0);
    // If exp(a) + exp(b) is about 1, the sum above cancels, and is computed again with more digits.
    if matters & (increase > 1.125 * abs(sum)) {
        result = log1p_{{T}}(excess_over_one_{{T}}(larger, min(a, b)));
    }
    return where_{{T}}(matters, result, where_{{T}}(iszero_{{T}}(larger), 0.0, larger));
}
{% endfor %}
