// The logarithms and the inverse hyperbolic functions.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// (e, f) with |x| = 2^e * (1 + f) and 1 + f between sqrt(1/2) and sqrt(2).
fn log_reduce_{{T}}(x: {{T}}) -> {{V}} { return log_reduce_bits_{{T}}(unbounded_bits_{{T}}(x)); }
fn log_reduce_bits_{{T}}(magnitude: {{I}}) -> {{V}} {
    let start = bitcast<{{I}}>(root_half_{{T}}.x);
    let bits = magnitude - start;
    let fraction = bitcast<{{F}}>((bits & {{2 ** M - 1}}) + start) - 1.0;
    return {{V}}({{F}}(i32(bits >> {{M}}u)), opaque_{{T}}(fraction));
}

// log(1 + f) - f, from log(1 + f) = 2 atanh(s). The quotient s only enters the smallest term.
fn log_excess_{{T}}(f: {{T}}) -> {{T}} {
    let s = f / (2.0 + f);
    let half_square = 0.5 * f * f;
    return opaque_{{T}}(fma(s, fma(s * s, log_series_{{T}}(s * s), half_square), -half_square));
}

fn log_combine_{{T}}(exponent: {{T}}, f: {{T}}, excess: {{T}}) -> {{T}} {
    let small = opaque_{{T}}(fma(exponent, short_ln2_{{T}}.y, excess));
    return opaque_{{T}}(fma(exponent, short_ln2_{{T}}.x, opaque_{{T}}(f + small)));
}

// `value` if x is positive and finite, and otherwise what every logarithm gives at x.
fn log_or_special_{{T}}(x: {{T}}, value: {{T}}) -> {{T}} {
    let special = where_{{T}}(
        iszero_{{T}}(x), lowest_{{T}}(), where_{{T}}(signbit_{{T}}(x), nan_{{T}}(), x)
    );
    return where_{{T}}(bitcast<{{U}}>(x) - 1 < {{(2 * BIAS + 1) * 2 ** M - 1}}, value, special);
}

fn log_{{T}}(x: {{T}}) -> {{T}} {
    let reduced = log_reduce_{{T}}(x);
    return log_or_special_{{T}}(
        x, log_combine_{{T}}(reduced.x, reduced.y, log_excess_{{T}}(reduced.y))
    );
}

// The same bits in fewer steps, for x that is positive, finite and not subnormal.
fn moderate_log_{{T}}(x: {{T}}) -> {{T}} {
    let reduced = log_reduce_bits_{{T}}(bitcast<{{I}}>(x));
    return log_combine_{{T}}(reduced.x, reduced.y, log_excess_{{T}}(reduced.y));
}

// The logarithm in any base. `of_e` and `of_two` are the logarithms of e and 2 in that base.
fn log_in_base_{{T}}(x: {{T}}, of_e: {{V}}, of_two: {{V}}) -> {{T}} {
    let reduced = log_reduce_{{T}}(x);
    let f = halves_{{T}}(reduced.y);
    let small = fma(opaque_{{T}}(f.y + log_excess_{{T}}(reduced.y)), of_e.x + of_e.y, f.x * of_e.y);
    let sum = ordered_sum_{{T}}(reduced.x * of_two.x, f.x * of_e.x);
    return log_or_special_{{T}}(x, sum.x + opaque_{{T}}(sum.y + fma(reduced.x, of_two.y, small)));
}
fn log2_{{T}}(x: {{T}}) -> {{T}} {
    return log_in_base_{{T}}(x, halved_log2_e_{{T}}, {{V}}(1.0, 0.0));
}
fn log10_{{T}}(x: {{T}}) -> {{T}} {
    return log_in_base_{{T}}(x, halved_log10_e_{{T}}, short_log10_2_{{T}});
}

// log(2^exponent * w) of a twofold w.
fn log_of_twofold_{{T}}(w: {{V}}, exponent: i32) -> {{T}} {
    let reduced = log_reduce_{{T}}(w.x);
    let f = reduced.y;
    // Next to 1 the low part may be most of the result, so it is not found by a division.
    let low = where_{{T}}(abs(w.x - 1.0) < {{2.0 ** -(M // 2)}}, fma(-w.y, f, w.y), w.y / w.x);
    let excess = log_excess_{{T}}(f) + low;
    return log_or_special_{{T}}(w.x, log_combine_{{T}}(reduced.x + {{F}}(exponent), f, excess));
}

fn log1p_{{T}}(x: {{T}}) -> {{T}} {
    return where_{{T}}(isnegligible_{{T}}(x), x, log_of_twofold_{{T}}(exact_sum_{{T}}(1.0, x), 0));
}

// atanh(s) if `sign` is 1 and atan(s) if it is -1, to 11 more bits than a float, for |s| < 0.172.
fn twofold_arc_{{T}}(s: {{V}}, sign: {{T}}) -> {{V}} {
    let square = twofold_multiply_{{T}}(s, s) * sign;
    let factor = ordered_sum_{{T}}(
        third_{{T}}.x, fma(square.x, atanh_series_{{T}}(square.x), third_{{T}}.y)
    );
    return twofold_add_{{T}}(s, twofold_multiply_{{T}}(twofold_multiply_{{T}}(s, square), factor));
}

// log(2^exponent * |x|) to 11 more bits than a float, for finite, nonzero x.
fn twofold_log_{{T}}(x: {{T}}, exponent: i32) -> {{V}} {
    let reduced = log_reduce_{{T}}(x);
    let s = twofold_divide_{{T}}({{V}}(reduced.y, 0.0), ordered_sum_{{T}}(2.0, reduced.y));
    let power = reduced.x + {{F}}(exponent);
    let whole = twofold_multiply_{{T}}({{V}}(power, 0.0), ln2_{{T}});
    return twofold_add_{{T}}(whole, 2.0 * twofold_arc_{{T}}(s, 1.0));
}

// The same to 4 more bits than a float, in a third of the steps. Its low part may be up to 0.004.
fn short_log_{{T}}(x: {{T}}, exponent: i32) -> {{V}} {
    let reduced = log_reduce_{{T}}(x);
    let f = halves_{{T}}(reduced.y);
    // s = f / (2 + f), as a short part, whose products with halves are exact, and a rest.
    let inverse = 1.0 / (2.0 + reduced.y);
    let short = halves_{{T}}(reduced.y * inverse).x;
    let excess = opaque_{{T}}(fma(-short, f.x, opaque_{{T}}(fma(-2.0, short, reduced.y))));
    let rest = opaque_{{T}}(fma(-short, f.y, excess) * inverse);
    let s = opaque_{{T}}(short + rest);
    let square = s * s;
    let tail = fma(s * square, fma(square, atanh_series_{{T}}(square), third_{{T}}.x), rest);
    let power = reduced.x + {{F}}(exponent);
    let sum = ordered_sum_{{T}}(power * short_ln2_{{T}}.x, 2.0 * short);
    return {{V}}(sum.x, opaque_{{T}}(fma(2.0, tail, fma(power, short_ln2_{{T}}.y, sum.y))));
}

// log(x + sqrt(x^2 + offset)) for x >= 0. For large x that is log(2 x).
fn log_hyperbola_{{T}}(x: {{T}}, offset: {{T}}) -> {{T}} {
    let square = twofold_add_{{T}}(exact_product_{{T}}(x, x), {{V}}(offset, 0.0));
    let sum = twofold_add_{{T}}(twofold_sqrt_{{T}}(square), {{V}}(x, 0.0));
    let moderate = iswithin_{{T}}(x, {{2.0 ** M}});
    let w = {{V}}(where_{{T}}(moderate, sum.x, x), where_{{T}}(moderate, sum.y, 0.0));
    return log_of_twofold_{{T}}(w, i32(!moderate));
}
fn asinh_{{T}}(x: {{T}}) -> {{T}} {
    let result = copysign_{{T}}(log_hyperbola_{{T}}(abs_{{T}}(x), 1.0), x);
    return where_{{T}}(iswithin_{{T}}(x, {{2.0 ** -(M // 2 + 1)}}), x, result);
}
fn acosh_{{T}}(x: {{T}}) -> {{T}} {
    return where_{{T}}(less_{{T}}(x, 1.0), nan_{{T}}(), log_hyperbola_{{T}}(x, -1.0));
}

fn atanh_{{T}}(x: {{T}}) -> {{T}} {
    let size = abs_{{T}}(x);
    let ratio = twofold_divide_{{T}}(ordered_sum_{{T}}(1.0, size), ordered_sum_{{T}}(1.0, -size));
    let outside = where_{{T}}(equal_{{T}}(size, 1.0), infinity_{{T}}(), nan_{{T}}());
    let result = where_{{T}}(iswithin_{{T}}(x, 1.0), 0.5 * log_of_twofold_{{T}}(ratio, 0), outside);
    return where_{{T}}(iswithin_{{T}}(x, {{2.0 ** -(M // 2 + 1)}}), x, copysign_{{T}}(result, x));
}
{% endfor %}
