// Complex exponentials, logarithms, powers, and the hyperbolic and trigonometric functions.
{% from "math/formats.jinja" import formats, complex_of %}
{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}

// size * 2^power * factor, for a function of x that grows exponentially. A zero factor gives
// zero, even if size is infinite or NaN. With any other factor, an x past the limit overflows.
fn grown_{{T}}(x: {{T}}, size: {{T}}, power: i32, factor: {{T}}) -> {{T}} {
    let negative = (signbit_{{T}}(size) & !isnan_{{T}}(x)) != signbit_{{T}}(factor);
    var result = abs_{{T}}(rescale_{{T}}(size * factor, power));
    let overflows = !iswithin_{{T}}(x, exp_limit_{{T}}) & (power > 0) & !isnan_{{T}}(result);
    result = where_{{T}}(overflows, infinity_{{T}}(), result);
    return negate_if_{{T}}(
        negative, where_{{T}}(iszero_{{T}}(factor) | iszero_{{T}}(size), 0.0, result)
    );
}

// exp(x) * (cosine + i sine), from the parts of exp(x). `circle` is (sine, cosine).
fn polar_{{C}}(x: {{T}}, e: Exponential_{{T}}, circle: {{V}}) -> {{C}} {
    let size = where_{{T}}(isnan_{{T}}(x), x, exp_digits_{{T}}(e));
    let result = {{C}}(
        grown_{{T}}(x, size, e.power, circle.y), grown_{{T}}(x, size, e.power, circle.x)
    );
    let limit = where_{{C}}(signbit_{{T}}(x), {{C}}(), {{C}}(x, circle.x));
    return where_{{C}}(isinf_{{T}}(x) & isnan_{{T}}(circle.x), limit, result);
}

fn exp_{{C}}(z: {{C}}) -> {{C}} {
    return polar_{{C}}(z.x, exp_parts_{{T}}(z.x, 0.0), sincos_{{T}}(z.y).xy);
}

fn expm1_{{C}}(z: {{C}}) -> {{C}} {
    let e = exp_parts_{{T}}(z.x, 0.0);
    let circle = sincos_{{T}}(z.y);
    let whole = polar_{{C}}(z.x, e, circle.xy);
    let excess = exp_twofold_{{T}}(e, 1.0 - power_of_two_{{T}}(-e.power)).x
        * power_of_two_{{T}}(e.power);
    let near = fma(opaque_{{T}}(excess), circle.y, circle.z);
    let real = where_{{T}}(iswithin_{{T}}(z.x, 1.0), near, whole.x - 1.0);
    return {{C}}(where_{{T}}(iszero_{{C}}(z), 0.0, real), whole.y);
}

{% for name, real, imaginary in [("sinh", "odd", "even"), ("cosh", "even", "odd")] %}
fn {{name}}_{{C}}(z: {{C}}) -> {{C}} {
    let h = hyperbolic_parts_{{T}}(z.x);
    let circle = sincos_{{T}}(z.y);
    let real = grown_{{T}}(z.x, h.{{real}}, h.power, circle.y);
    return {{C}}(
        where_{{T}}(isinf_{{T}}(z.x) & !isfinite_{{T}}(z.y), infinity_{{T}}(), real),
        grown_{{T}}(z.x, h.{{imaginary}}, h.power, circle.x),
    );
}
{% endfor %}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
fn tanh_{{C}}(z: {{C}}) -> {{C}} {
    let h = hyperbolic_parts_{{T}}(z.x);
    let circle = sincos_{{T}}(z.y);
    let cosine = opaque_{{T}}(circle.y * power_of_two_{{T}}(-min(h.power, {{BIAS}})));
    let divisor = fma(cosine, cosine, opaque_{{T}}(h.odd * h.odd));
    var real = moderate_divide_{{T}}(h.odd * h.even, divisor);
    var imaginary = rescale_{{T}}(
        moderate_divide_{{T}}(circle.x * circle.y, divisor), -2 * h.power
    );
    real = where_{{T}}(isinf_{{T}}(z.x), 1.0, where_{{T}}(iszero_{{T}}(z.x), 0.0, real));
    imaginary = where_{{T}}(
        iszero_{{T}}(z.y) | isinf_{{T}}(z.x), copysign_{{T}}(0.0, z.y), imaginary
    );
    return {{C}}(copysign_{{T}}(real, z.x), imaginary);
}

fn sin_{{C}}(z: {{C}}) -> {{C}} { return over_i_{{C}}(sinh_{{C}}(times_i_{{C}}(z))); }
fn cos_{{C}}(z: {{C}}) -> {{C}} { return cosh_{{C}}(times_i_{{C}}(z)); }
fn tan_{{C}}(z: {{C}}) -> {{C}} { return over_i_{{C}}(tanh_{{C}}(times_i_{{C}}(z))); }

fn twofold_norm_{{C}}(z: {{C}}) -> {{V}} {
    return twofold_add_{{T}}(exact_product_{{T}}(z.x, z.x), exact_product_{{T}}(z.y, z.y));
}

// log(z + low), where the real `low` is what rounding took from z.x.
fn log_with_low_{{C}}(z: {{C}}, low: {{T}}) -> {{C}} {
    // Only points far from the unit circle are scaled; `low` cannot matter for those.
    let far = abs(larger_exponent_{{T}}(z)) > {{M}};
    let exponent = select(0, larger_exponent_{{T}}(z), far);
    let cross = where_{{T}}(far, 0.0, low * fma(2.0, z.x, low));
    let norm = twofold_add_{{T}}(
        twofold_norm_{{C}}(shift_exponents_{{T}}(z, -exponent)), {{V}}(cross, 0.0)
    );
    let real = 0.5 * log_of_twofold_{{T}}(norm, 2 * exponent);
    return {{C}}(where_{{T}}(isinf_{{C}}(z), infinity_{{T}}(), real), atan2_{{T}}(z.y, z.x));
}
fn log_{{C}}(z: {{C}}) -> {{C}} { return log_with_low_{{C}}(z, 0.0); }
fn log1p_{{C}}(z: {{C}}) -> {{C}} {
    let sum = exact_sum_{{T}}(1.0, z.x);
    return log_with_low_{{C}}({{C}}(sum.x, z.y), sum.y);
}
{% for name in ["log2", "log10"] %}
fn {{name}}_{{C}}(z: {{C}}) -> {{C}} {
    return opaque_{{C}}(log_{{C}}(z)) * (halved_{{name}}_e_{{T}}.x + halved_{{name}}_e_{{T}}.y);
}
{% endfor %}

// exp(b log a) with a twofold logarithm. Angles are in units of pi, so the axes are exact.
fn pow_{{C}}(a: {{C}}, b: {{C}}) -> {{C}} {
    let exponent = select(0, larger_exponent_{{T}}(a), abs(larger_exponent_{{T}}(a)) > 1);
    let norm = twofold_norm_{{C}}(shift_exponents_{{T}}(a, -exponent));
    let log_size = 0.5
        * twofold_add_{{T}}(twofold_log_{{T}}(norm.x, 2 * exponent), {{V}}(norm.y / norm.x, 0.0));
    let point = direction_{{T}}(a);
    let bearing = bearing_{{T}}(point.y, point.x);
    let arc = twofold_add_{{T}}(bearing.offset, twofold_arc_{{T}}(bearing.slope, -1.0))
        * bearing.sign;
    let angle = twofold_add_{{T}}(
        {{V}}(bearing.half_turns, 0.0), twofold_multiply_{{T}}(arc, inverse_pi_{{T}})
    )
        * copysign_{{T}}(1.0, a.y);

    let bounded = clamp(b, {{V}}(-{{2.0 ** (BIAS - 12)}}), {{V}}({{2.0 ** (BIAS - 12)}}));
    let along = {{V}}(bounded.x, 0.0);
    let across = {{V}}(bounded.y, 0.0);
    var growth = twofold_add_{{T}}(
        twofold_multiply_{{T}}(log_size, along),
        twofold_multiply_{{T}}(twofold_multiply_{{T}}(angle, -pi_{{T}}), across),
    );
    var turn = twofold_add_{{T}}(
        twofold_multiply_{{T}}(angle, along),
        twofold_multiply_{{T}}(twofold_multiply_{{T}}(log_size, inverse_pi_{{T}}), across),
    );
    if !isfinite_{{C}}(a) | iszero_{{C}}(a) | !isfinite_{{C}}(b) {
        var size = where_{{T}}(isnan_{{C}}(a), nan_{{T}}(), log_size.x);
        size = where_{{T}}(
            isinf_{{C}}(a), infinity_{{T}}(), where_{{T}}(iszero_{{C}}(a), lowest_{{T}}(), size)
        );
        let radians = where_{{T}}(isnan_{{C}}(a), nan_{{T}}(), angle.x * pi_{{T}}.x);
        let product = multiply_{{C}}({{C}}(size, radians), b);
        growth = {{V}}(product.x, 0.0);
        turn = {{V}}(product.y * inverse_pi_{{T}}.x, 0.0);
    }
    var result = polar_{{C}}(
        growth.x, exp_parts_of_twofold_{{T}}(growth), sincospi_of_twofold_{{T}}(turn)
    );

    // The smallest whole powers are products, which are exact for whole numbers.
    let square = multiply_{{C}}(a, a);
    let product = where_{{C}}(b.x == 2.0, square, multiply_{{C}}(square, a));
    let real = iszero_{{T}}(b.y);
    let multiplies = equal_{{T}}(b.x, 2.0) | equal_{{T}}(b.x, 3.0);
    result = where_{{C}}(real & multiplies & (abs(exponent) < {{BIAS // 4}}), product, result);
    result = where_{{C}}(real & equal_{{T}}(b.x, 1.0), a, result);
    return where_{{C}}(iszero_{{C}}(b), one_{{C}}(), result);
}
{% endfor %}
