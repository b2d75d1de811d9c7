// exp, expm1 and the hyperbolic functions.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// Arguments are cut off far past overflow, because a caller may still multiply by something small.
const exp_limit_{{T}} = {{F}}({{1.388 * BIAS}});

// 2^power * (1 + head + tail), where head is exact and |head + tail| < 0.42.
struct Exponential_{{T}} { power: i32, head: {{T}}, tail: {{T}} }

// exp(x + low). The caller deals with NaN.
fn exp_parts_{{T}}(x: {{T}}, low: {{T}}) -> Exponential_{{T}} {
    let bounded = opaque_{{T}}(clamp(x, -exp_limit_{{T}}, exp_limit_{{T}}));
    let power = round(bounded * 1.4426950408889634);
    let head = opaque_{{T}}(fma(power, -short_ln2_{{T}}.x, bounded));
    let rest = fma(power, -short_ln2_{{T}}.y, low);
    let r = opaque_{{T}}(head + rest);
    let tail = opaque_{{T}}(fma(r * r, exp_series_{{T}}(r), rest));
    return Exponential_{{T}}(i32(power), head, tail);
}

// The value without its power of two.
fn exp_digits_{{T}}(e: Exponential_{{T}}) -> {{T}} { return 1.0 + opaque_{{T}}(e.head + e.tail); }

// unit + head + tail as a twofold number, where unit is zero or larger than the head.
fn exp_twofold_{{T}}(e: Exponential_{{T}}, unit: {{T}}) -> {{V}} {
    let sum = ordered_sum_{{T}}(unit, e.head);
    return ordered_sum_{{T}}(sum.x, sum.y + e.tail);
}

fn exp_{{T}}(x: {{T}}) -> {{T}} {
    let e = exp_parts_{{T}}(x, 0.0);
    return where_{{T}}(isnan_{{T}}(x), x, rescale_{{T}}(exp_digits_{{T}}(e), e.power));
}

// Whether a function whose series starts with x returns x itself: for tiny values and NaN.
fn isnegligible_{{T}}(x: {{T}}) -> bool {
    return iswithin_{{T}}(x, {{2.0 ** -(M + 2)}}) | isnan_{{T}}(x);
}

fn expm1_{{T}}(x: {{T}}) -> {{T}} {
    let e = exp_parts_{{T}}(max(x, -{{M}}.0), 0.0);
    let unit = 1.0 - power_of_two_{{T}}(-min(e.power, {{BIAS}}));
    return where_{{T}}(
        isnegligible_{{T}}(x), x, rescale_{{T}}(exp_twofold_{{T}}(e, unit).x, e.power)
    );
}

// sinh(x) and cosh(x), both divided by 2^power so that neither overflows.
struct Hyperbolic_{{T}} { power: i32, odd: {{T}}, even: {{T}} }

fn hyperbolic_parts_{{T}}(x: {{T}}) -> Hyperbolic_{{T}} {
    let e = exp_parts_{{T}}(abs_{{T}}(x), 0.0);
    let rising = exp_twofold_{{T}}(e, 1.0);
    let falling = opaque_{{T}}(power_of_two_{{T}}(-min(2 * e.power, {{BIAS}})) / rising.x);
    let small = iswithin_{{T}}(x, 1.0);
    // Up to 1 the power is 0 or 1; it is folded in, so that a tiny sinh keeps its bits.
    let factor = where_{{T}}(small & (e.power == 0), 0.5, 1.0);
    let near_zero = where_{{T}}(
        isnegligible_{{T}}(x), x, fma(x * x * x, sinh_series_{{T}}(x * x), x)
    );
    let odd = where_{{T}}(small, near_zero, rising.x + opaque_{{T}}(rising.y - falling));
    let even = opaque_{{T}}(rising.x + opaque_{{T}}(fma(-falling, rising.y, rising.y) + falling))
        * factor;
    return Hyperbolic_{{T}}(
        select(e.power - 1, 0, small),
        where_{{T}}(isnan_{{T}}(x), x, copysign_{{T}}(odd, x)),
        where_{{T}}(isnan_{{T}}(x), x, even),
    );
}

fn sinh_{{T}}(x: {{T}}) -> {{T}} {
    let h = hyperbolic_parts_{{T}}(x);
    return where_{{T}}(h.power == 0, h.odd, rescale_{{T}}(h.odd, h.power));
}
fn cosh_{{T}}(x: {{T}}) -> {{T}} {
    let h = hyperbolic_parts_{{T}}(x);
    return rescale_{{T}}(h.even, h.power);
}

fn tanh_{{T}}(x: {{T}}) -> {{T}} {
    let size = abs(x);
    let e = exp_parts_{{T}}(2.0 * min(size, {{M}}.0), 0.0);
    let far = 1.0 - 2.0 / fma(exp_digits_{{T}}(e), power_of_two_{{T}}(e.power), 1.0);
    let square = x * x;
    let near = fma(size, square * tanh_series_{{T}}(square), size);
    let result = copysign_{{T}}(where_{{T}}(iswithin_{{T}}(x, 0.75), near, far), x);
    return where_{{T}}(isnegligible_{{T}}(x), x, result);
}
{% endfor %}
