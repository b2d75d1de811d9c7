// The inverse trigonometric and hyperbolic functions of complex numbers.
{% from "math/formats.jinja" import formats, complex_of %}
{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}

// With asin(z) = u + iv, z lies on an ellipse with foci -1 and 1 and half axes cosh v and sinh v.
// Returns (leg, |v|), where tan u = z.x / leg.
fn ellipse_{{C}}(z: {{C}}) -> {{V}} {
    let x = abs_{{T}}(z.x);
    let y = abs_{{T}}(z.y);
    let gap = opaque_{{T}}(abs(1.0 - x));
    let reach = opaque_{{T}}(1.0 + x);
    let to_far = moderate_hypot_{{T}}({{V}}(reach, y));
    let to_near = where_{{T}}(gap == 0.0, y, moderate_hypot_{{T}}({{V}}(gap, y)));
    let axis = opaque_{{T}}(0.5 * (to_far + to_near));

    // leg^2 = axis^2 - x^2 and sinh^2 v = axis^2 - 1. To avoid cancellation in them,
    // axis - max(x, 1) is taken as y^2 * weight, and axis - min(x, 1) as that plus the gap.
    let weight = opaque_{{T}}(
        0.5 / (to_far + reach) + 0.5 / max(to_near + gap, {{2.0 ** (1 - BIAS)}})
    );
    let shorter = y * moderate_sqrt_{{T}}(weight * (axis + max(x, 1.0)));
    let longer = moderate_sqrt_{{T}}(fma(y, opaque_{{T}}(y * weight), gap) * (axis + min(x, 1.0)));
    var leg = where_{{T}}(x < 1.0, longer, shorter);
    var height = where_{{T}}(x > 1.0, longer, shorter);

    // For large |z| the ellipse is a circle. Its radius is halved, so that it cannot overflow.
    let far = !iswithin_{{T}}(x, {{2.0 ** M}}) | !iswithin_{{T}}(y, {{2.0 ** M}});
    if far {
        leg = y;
        height = hypot_{{T}}(0.5 * x, 0.5 * y);
    }
    return {{V}}(leg, opaque_{{T}}(asinh_{{T}}(height)) + where_{{T}}(far, ln2_{{T}}.x, 0.0));
}

fn asin_{{C}}(z: {{C}}) -> {{C}} {
    let parts = ellipse_{{C}}(z);
    let real = where_{{T}}(iszero_{{T}}(z.x), z.x, atan2_{{T}}(z.x, parts.x));
    return {{C}}(real, copysign_{{T}}(parts.y, z.y));
}
fn acos_{{C}}(z: {{C}}) -> {{C}} {
    let parts = ellipse_{{C}}(z);
    let real = where_{{T}}(iszero_{{T}}(z.x), 0.5 * pi_{{T}}.x, atan2_{{T}}(parts.x, z.x));
    return {{C}}(real, copysign_{{T}}(parts.y, negative_{{T}}(z.y)));
}
fn asinh_{{C}}(z: {{C}}) -> {{C}} { return over_i_{{C}}(asin_{{C}}(times_i_{{C}}(z))); }
fn acosh_{{C}}(z: {{C}}) -> {{C}} {
    let angle = acos_{{C}}(z);
    return {{C}}(abs_{{T}}(angle.y), copysign_{{T}}(angle.x, z.y));
}

// log((1 + z) / (1 - z)) / 2, whose real part is log(1 + 4 x / |1 - z|^2) / 4.
fn atanh_{{C}}(z: {{C}}) -> {{C}} {
    let x = abs_{{T}}(z.x);
    let y = abs_{{T}}(z.y);
    let gap = opaque_{{T}}(1.0 - x);
    let sum = exact_sum_{{T}}(1.0, moderate_divide_{{T}}(4.0 * x, fma(gap, gap, y * y)));
    // Beside the pole y^2 underflows; there the real part is -log(y / 2) / 2.
    let at_pole = equal_{{T}}(x, 1.0) & iswithin_{{T}}(y, {{2.0 ** -M}});
    var real = log_of_twofold_{{T}}(where_{{C}}(at_pole, {{V}}(y, 0.0), sum), -i32(at_pole));
    real *= where_{{T}}(at_pole, -0.5, 0.25);
    let run = where_{{T}}(at_pole, 0.0, fma(gap, opaque_{{T}}(1.0 + x), -y * y));
    var imaginary = 0.5 * atan2_{{T}}(where_{{T}}(at_pole & !iszero_{{T}}(y), 1.0, 2.0 * y), run);

    // For large |z|, atanh(z) = 1 / z + i pi / 2.
    if !iswithin_{{T}}(x, {{2.0 ** (M + 2)}}) | !iswithin_{{T}}(y, {{2.0 ** (M + 2)}}) {
        let exponent = larger_exponent_{{T}}(z);
        let reduced = shift_exponents_{{T}}({{V}}(x, y), -exponent);
        real = rescale_{{T}}(
            reduced.x / fma(reduced.x, reduced.x, reduced.y * reduced.y), -exponent
        );
        real = where_{{T}}(isinf_{{C}}(z) | iszero_{{T}}(x), 0.0, real);
        let unknown = isnan_{{C}}(z) & !isinf_{{T}}(y);
        imaginary = where_{{T}}(unknown, nan_{{T}}(), 0.5 * pi_{{T}}.x);
    }
    return {{C}}(copysign_{{T}}(real, z.x), copysign_{{T}}(imaginary, z.y));
}
fn atan_{{C}}(z: {{C}}) -> {{C}} { return over_i_{{C}}(atanh_{{C}}(times_i_{{C}}(z))); }
{% endfor %}
