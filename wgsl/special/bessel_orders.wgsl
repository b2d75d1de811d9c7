// The Bessel functions J and I of any real order. Near the origin they come from their series or from
// Miller's recurrence. Elsewhere Schläfli's integral is taken along straight legs from its saddle
// points, so no loop grows with the arguments.
{% from "math/formats.jinja" import complex_of %}
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

{% set C = complex_of[T] %}
const far_from_origin_{{T}} = {{F}}({{12 if F == "f32" else 25}}.0);

// exp(scale) (x / 2)^v / gamma(v + 1), for an order near the origin, from log(x / 2).
fn bessel_leading_{{T}}(v: {{T}}, logarithm: {{V}}, scale: {{T}}) -> Scaled_{{T}} {
    let whole = floor_{{T}}(v);
    let base = opaque_{{T}}(v - whole);
    // This leads from gamma(base + 1) up to gamma(v + 1), or down.
    var product = {{F}}(1.0);
    for (var k = {{F}}(hidden_zero); k < abs(whole); k += 1.0) {
        product *= opaque_{{T}}(v + where_{{T}}(whole < 0.0, k + 1.0, -k));
    }
    let power = twofold_multiply_{{T}}(logarithm, twofold_{{T}}(v));
    let fitted = where_{{T}}(iszero_{{T}}(base), 1.0, peak_fit_{{T}}(base));
    let factor = where_{{T}}(whole < 0.0, fitted * product, fitted / product);
    return Scaled_{{T}}(twofold_add_{{T}}(power, exact_sum_{{T}}(scale, base)), factor);
}

// The power series over its first term. `quarter` is x^2 / 4 for I, and its negative for J.
fn bessel_series_{{T}}(v: {{T}}, quarter: {{V}}) -> {{T}} {
    var term = {{F}}(1.0);
    var sum = {{F}}(0.0);
    var moment = {{F}}(0.0);
    // For a negative order the terms may grow again, until k has passed it.
    for (var k = {{F}}(1u + hidden_zero); ((abs(term) > negligible_{{T}} * abs(1.0 + sum)) | (k < 1.0 - v)) & (k < 99.0); k += 1.0) {
        term *= quarter.x / (k * (v + k));
        sum += term;
        moment = fma(k, term, moment);
    }
    // The rounding of the square has entered each term k times.
    return 1.0 + opaque_{{T}}(fma(moment, where_{{T}}(abs(quarter.x) > 1.0, quarter.y / quarter.x, 0.0), sum));
}

// J(v, x) over the first term of the series of order `base`, the fraction of v.
fn bessel_recurrence_{{T}}(v: {{T}}, base: {{T}}, x: {{T}}) -> {{T}} {
    let wanted = i32(floor_{{T}}(v));
    let top = i32(max(v, x) + {{"fma(0.45, x, 12.0)" if F == "f32" else "fma(0.8, x, 20.0)"}});
    let step = twofold_divide_{{T}}(twofold_{{T}}(2.0), twofold_{{T}}(x));
    var above = {{F}}(0.0);
    var present = {{F}}({{2.0 ** -40}});
    var found = {{F}}(0.0);
    var norm = {{F}}(0.0);
    for (var k = top; k >= min(wanted, 0); k--) {
        let order = base + {{F}}(k);
        found = where_{{T}}(k == wanted, present, found);
        // Neumann's sum of the even orders, by Horner's rule.
        if (k >= 0) & ((k & 1) == 0) {
            let half = {{F}}(k >> 1u);
            let ratio = where_{{T}}(k == 0, 1.0, (base + half) / (half + 1.0));
            norm = fma(norm, ratio, where_{{T}}(k == 0, 1.0, order) * present);
        }
        let weighted = order * present;
        let below = fma(weighted, step.x, opaque_{{T}}(fma(weighted, step.y, -above)));
        above = present;
        present = below;
    }
    return divide_{{T}}(found, norm);
}

// even (cosh u - 1) + odd (sinh u - u), which is the exponent at u from a saddle, and its derivative.
struct Descent_{{T}} { value: {{C}}, slope: {{C}} }

fn descent_{{T}}(even: {{C}}, odd: {{T}}, u: {{C}}) -> Descent_{{T}} {
    let square = multiply_{{C}}(u, u);
    var cosine = {{C}}(1.0, 0.0);
    var sine = {{C}}(1.0, 0.0);
    {% for k in range(16 if F == "f32" else 28, 2, -2) %}
    cosine = mad_{{C}}(cosine, square * {{1 / (k * (k - 1))}}, {{C}}(1.0, 0.0));
    sine = mad_{{C}}(sine, square * {{1 / (k * (k + 1))}}, {{C}}(1.0, 0.0));
    {% endfor %}
    cosine = 0.5 * multiply_{{C}}(cosine, square);
    sine = multiply_{{C}}(multiply_{{C}}(sine, square), u) * (0.5 * third_{{T}}.x);
    return Descent_{{T}}(
        multiply_{{C}}(even, cosine) + odd * sine, multiply_{{C}}(even, sine + u) + odd * cosine
    );
}

// The integral of that exponent's exponential from the saddle, along a straight leg. If it `is_open`,
// three of Newton's steps first move its end onto the path of steepest descent, at `depth`.
fn leg_integral_{{T}}(even: {{C}}, odd: {{T}}, guess: {{C}}, is_open: bool) -> {{C}} {
    var end = guess;
    var sum = {{C}}();
    for (var turn = select(3u, hidden_zero, is_open); turn < gauss_count_{{T}} + 3u; turn++) {
        let node = select(gauss_node_{{T}}(turn - 3u), {{V}}(1.0, 0.0), turn < 3u);
        let at = descent_{{T}}(even, odd, end * node.x);
        if turn < 3u {
            let unit = 1.0 / max(abs(at.slope.x), abs(at.slope.y));
            let slope = opaque_{{C}}(at.slope * unit);
            let step = multiply_{{C}}(at.value + {{C}}(depth_{{T}}, 0.0), conj_{{C}}(slope));
            end -= step * (unit / fma(slope.x, slope.x, slope.y * slope.y));
        } else {
            let turns = opaque_{{T}}(abs(at.value.y) * inverse_pi_{{T}}.x);
            let point = moderate_sincospi_{{T}}(opaque_{{T}}(fma(floor(0.5 * turns), -2.0, turns)));
            sum += {{C}}(point.y, negate_if_{{T}}(at.value.y < 0.0, point.x)) * (node.y * exp_{{T}}(at.value.x));
        }
    }
    return multiply_{{C}}(sum, end);
}

// Where a leg about ends. It leaves at the first of `turns`, in half turns, if the square term rules
// the exponent, and at the second if the cubic does.
fn leg_end_{{T}}(even: {{T}}, odd: {{T}}, turns: {{V}}) -> {{C}} {
    let square = even * (0.5 / depth_{{T}});
    let cube = exp_{{T}}(third_{{T}}.x * moderate_log_{{T}}(max(odd * (0.5 * third_{{T}}.x / depth_{{T}}), least_normal_{{T}})));
    let total = square + cube * cube;
    return moderate_sincospi_{{T}}(turns.y + (turns.x - turns.y) * (square / total)).yx / sqrt(total);
}

// sqrt(|v^2 + sign x^2|).
fn saddle_height_{{T}}(v: {{T}}, x: {{T}}, sign: {{T}}) -> {{V}} {
    let shift = exponent_{{T}}(max(v, x));
    let a = shift_exponent_{{T}}(v, -shift);
    let b = shift_exponent_{{T}}(x, -shift);
    let square = twofold_add_{{T}}(exact_product_{{T}}(a, a), exact_product_{{T}}(b, copysign_{{T}}(b, sign)));
    return shift_exponents_{{T}}(twofold_sqrt_{{T}}(square * copysign_{{T}}(1.0, square.x)), shift);
}

// The point at the phase height - v acos(v / x), for x > v. If it `is_near` the turning point, `t` is
// height / v, the tangent of that arc. If not, it is v / (height + x), that of half the complement.
fn saddle_phase_{{T}}(v: {{T}}, x: {{T}}, t: {{V}}, is_near: bool) -> {{C}} {
    // Halved three times, the angle is within the reach of the twofold arc.
    var angle = t;
    for (var k = select(1u, hidden_zero, is_near); k < 3u; k++) {
        let secant = twofold_sqrt_{{T}}(twofold_add_{{T}}(twofold_{{T}}(1.0), twofold_multiply_{{T}}(angle, angle)));
        angle = twofold_divide_{{T}}(angle, twofold_add_{{T}}(twofold_{{T}}(1.0), secant));
    }
    angle = 8.0 * twofold_arc_{{T}}(angle, -1.0);
    // Far out, x and v pi / 2 are taken apart from the rest, since they are exact.
    let rest = twofold_add_{{T}}(select(angle, t, is_near), twofold_negative_{{T}}(select(t, angle, is_near)));
    let turns = twofold_multiply_{{T}}(twofold_multiply_{{T}}(rest, twofold_{{T}}(v)), inverse_pi_{{T}});
    let lag = where_{{T}}(is_near, 0.0, opaque_{{T}}(fma(floor_{{T}}(0.25 * v), 2.0, -0.5 * v)));
    let point = sincospi_of_twofold_{{T}}(twofold_add_{{T}}(turns, twofold_{{T}}(lag))).yx;
    return select(multiply_{{C}}(point, sincos_{{T}}(x).yx), point, is_near);
}

// A function is the sum of these.
struct Bessel_{{T}} { own: Scaled_{{T}}, other: {{T}} }

// exp(scale) times J if `sign` is -1, and I if it is 1, away from the origin. `distance` is
// log((height + |order|) / x).
fn far_bessel_{{T}}(order: {{T}}, x: {{T}}, sign: {{T}}, scale: {{T}}, height: {{V}}, distance: {{V}}) -> Bessel_{{T}} {
    let v = abs_{{T}}(order);
    let oscillates = (sign < 0.0) & (x > v);
    // A negative order mixes in Y or K, whose path runs along the real axis.
    let mix = select({{V}}(0.0, 1.0), sincospi_{{T}}(v), signbit_{{T}}(order));
    let is_near = oscillates & (height.x < v);
    let t = twofold_ratio_{{T}}(
        select(twofold_{{T}}(0.5 * v), height, is_near),
        select(twofold_add_{{T}}(0.5 * height, twofold_{{T}}(0.5 * x)), twofold_{{T}}(v), is_near),
    );
    var lead = height;
    if sign > 0.0 {
        // The height is x + v t, so a scale of -x cancels exactly.
        lead = twofold_add_{{T}}(twofold_multiply_{{T}}(t, twofold_{{T}}(v)), twofold_{{T}}(opaque_{{T}}(x + scale)));
    }
    let exponent = twofold_add_{{T}}(lead, twofold_negative_{{T}}(bounded_product_{{T}}(distance, twofold_{{T}}(v))));
    // Y's second leg ends at the other saddle, unless the integrand has died before.
    let meets_saddle = (sign < 0.0) & (-2.0 * exponent.x < 1.1 * depth_{{T}});

    var first = {{C}}();
    var second = {{C}}();
    for (var leg = hidden_zero; leg < select(select(3u, 1u, iszero_{{T}}(mix.x)), 2u, oscillates); leg++) {
        var even = {{C}}(negate_if_{{T}}(leg > 0u, height.x), 0.0);
        var turns = select({{V}}(1.0, 1.0), {{V}}(0.5, third_{{T}}.x), leg == 0u);
        if oscillates {
            even = {{C}}(0.0, height.x);
            turns = select({{V}}(1.25, 1.0), {{V}}(0.25, third_{{T}}.x), leg == 0u);
        }
        var end = leg_end_{{T}}(height.x, v, turns);
        if leg == 2u { end = {{C}}(where_{{T}}(meets_saddle, 2.0 * distance.x, sqrt(2.0 * depth_{{T}} / height.x)), 0.0); }
        let part = leg_integral_{{T}}(even, v, end, (leg < 2u) | !meets_saddle);
        if leg == 0u { first = part; } else { second += where_{{T}}(leg == 1u, -1.0, 1.0) * part; }
    }
    if oscillates { first = multiply_{{C}}(saddle_phase_{{T}}(v, x, t, is_near), first + second); }
    let own = where_{{T}}(sign < 0.0, fma(mix.y, first.y, mix.x * first.x), first.y);
    let other = scaled_exp_{{T}}(twofold_add_{{T}}(twofold_{{T}}(2.0 * scale), twofold_negative_{{T}}(exponent)), mix.x * second.x * inverse_pi_{{T}}.x);
    return Bessel_{{T}}(Scaled_{{T}}(select(exponent, {{V}}(), oscillates), own * inverse_pi_{{T}}.x), where_{{T}}(oscillates, 0.0, other));
}

fn near_bessel_{{T}}(v: {{T}}, x: {{T}}, sign: {{T}}, scale: {{T}}, logarithm: {{V}}) -> Bessel_{{T}} {
    let quarter = exact_product_{{T}}(0.5 * x, copysign_{{T}}(0.5 * x, sign));
    let takes_series = (sign > 0.0) | (abs(quarter.x) < fma(0.5, abs(v), 1.0));
    let base = where_{{T}}(takes_series, v, opaque_{{T}}(v - floor_{{T}}(v)));
    var share: {{T}};
    if takes_series {
        share = bessel_series_{{T}}(v, quarter);
    } else {
        share = bessel_recurrence_{{T}}(v, base, x);
    }
    let leading = bessel_leading_{{T}}(base, logarithm, scale);
    return Bessel_{{T}}(Scaled_{{T}}(leading.exponent, leading.factor * share), 0.0);
}

// For a finite order, and a finite x > 0. Both methods start from a logarithm, which they share.
fn finite_bessel_{{T}}(v: {{T}}, x: {{T}}, sign: {{T}}, scale: {{T}}) -> {{T}} {
    let is_far = max(abs(v), x) >= far_from_origin_{{T}};
    var height = {{V}}();
    var above = twofold_{{T}}(x);
    if is_far {
        height = saddle_height_{{T}}(abs_{{T}}(v), x, sign);
        above = twofold_add_{{T}}(0.5 * height, twofold_{{T}}(0.5 * abs_{{T}}(v)));
    }
    let logarithm = log_ratio_{{T}}(above, twofold_{{T}}(where_{{T}}(is_far, x, 1.0)), select(-1, 1, is_far));
    var parts: Bessel_{{T}};
    if is_far {
        parts = far_bessel_{{T}}(v, x, sign, scale, height, logarithm);
    } else {
        parts = near_bessel_{{T}}(v, x, sign, scale, logarithm);
    }
    return scaled_exp_{{T}}(parts.own.exponent, parts.own.factor) + parts.other;
}

// exp(scale) times J if `sign` is -1, and I if it is 1. The scale is 0 or -|x|.
fn any_bessel_{{T}}(order: {{T}}, given: {{T}}, sign: {{T}}, scale: {{T}}) -> {{T}} {
    let is_whole = iswhole_{{T}}(order);
    if isnan_{{T}}(order) | isnan_{{T}}(given) | (isnegative_{{T}}(given) & !is_whole) { return nan_{{T}}(); }
    if isinf_{{T}}(order) { return nan_unless_{{T}}(isfinite_{{T}}(given), 0.0); }
    let v = where_{{T}}(is_whole, abs_{{T}}(order), order);
    let x = abs_{{T}}(given);
    var result: {{T}};
    if iszero_{{T}}(x) {
        // A negative order has a pole here, with the sign of gamma(v + 1).
        let half = opaque_{{T}}(fma(0.5, v, 0.5));
        let pole = negate_if_{{T}}(opaque_{{T}}(half - floor_{{T}}(half)) > 0.5, infinity_{{T}}());
        result = where_{{T}}(signbit_{{T}}(v), pole, {{F}}(iszero_{{T}}(v)));
    } else if isinf_{{T}}(x) {
        result = nan_unless_{{T}}((sign > 0.0) & iszero_{{T}}(scale), x);
    } else {
        result = finite_bessel_{{T}}(v, x, sign, scale);
    }
    let flips = isnegative_{{T}}(given) != ((sign < 0.0) & isnegative_{{T}}(order));
    return negate_if_{{T}}(is_whole & !iswhole_{{T}}(0.5 * v) & flips, result);
}

fn jv_{{T}}(v: {{T}}, x: {{T}}) -> {{T}} { return any_bessel_{{T}}(v, x, -1.0, 0.0); }
fn iv_{{T}}(v: {{T}}, x: {{T}}) -> {{T}} { return any_bessel_{{T}}(v, x, 1.0, 0.0); }
fn ive_{{T}}(v: {{T}}, x: {{T}}) -> {{T}} { return any_bessel_{{T}}(v, x, 1.0, negative_{{T}}(abs_{{T}}(x))); }
{% endfor %}
