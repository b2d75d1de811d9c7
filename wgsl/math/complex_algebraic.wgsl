// Complex modulus, division and square root. Operands are scaled first, against overflow.
{% from "math/formats.jinja" import formats, complex_of %}
{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}

fn abs_{{C}}(z: {{C}}) -> {{T}} { return hypot_{{T}}(z.x, z.y); }
fn round_{{C}}(z: {{C}}) -> {{C}} { return {{C}}(round_{{T}}(z.x), round_{{T}}(z.y)); }

fn rescale_{{C}}(z: {{C}}, n: i32) -> {{C}} {
    return {{C}}(rescale_{{T}}(z.x, n), rescale_{{T}}(z.y, n));
}
fn times_i_{{C}}(z: {{C}}) -> {{C}} { return {{C}}(negative_{{T}}(z.y), z.x); }
fn over_i_{{C}}(z: {{C}}) -> {{C}} { return {{C}}(z.y, negative_{{T}}(z.x)); }

fn sign_{{C}}(z: {{C}}) -> {{C}} {
    let point = direction_{{T}}(z);
    let size = moderate_hypot_{{T}}(point);
    let unit = {{C}}(moderate_divide_{{T}}(point.x, size), moderate_divide_{{T}}(point.y, size));
    let invalid = isnan_{{C}}(z) | (isinf_{{T}}(z.x) & isinf_{{T}}(z.y));
    return where_{{C}}(invalid, {{C}}(nan_{{T}}()), where_{{C}}(iszero_{{C}}(z), {{C}}(), unit));
}

// Smith's method, which divides each part only once by a real or an imaginary divisor.
fn divide_{{C}}(a: {{C}}, b: {{C}}) -> {{C}} {
    // The dividend is scaled up, not to 1, so that its smaller part does not underflow.
    let top_shift = select(0, {{BIAS // 2}} - larger_exponent_{{T}}(a), isfinite_{{C}}(a));
    let bottom_shift = -larger_exponent_{{T}}(b);
    var top = shift_exponents_{{T}}(a, top_shift);
    var bottom = shift_exponents_{{T}}(b, bottom_shift);
    let steep = magnitude_bits_{{T}}(b.y) > magnitude_bits_{{T}}(b.x);
    top = where_{{C}}(steep, over_i_{{C}}(top), top);
    bottom = where_{{C}}(steep, over_i_{{C}}(bottom), bottom);

    let ratio = opaque_{{T}}(moderate_divide_{{T}}(bottom.y, bottom.x));
    let by_zero = iszero_{{C}}(b);
    let divisor = where_{{T}}(by_zero, 0.0, fma(bottom.y, ratio, bottom.x));
    let dividend = where_{{C}}(
        by_zero, top, {{C}}(fma(top.y, ratio, top.x), fma(-top.x, ratio, top.y))
    );
    let quotient = {{C}}(
        moderate_divide_{{T}}(dividend.x, divisor), moderate_divide_{{T}}(dividend.y, divisor)
    );
    return rescale_{{C}}(quotient, bottom_shift - top_shift);
}
fn reciprocal_{{C}}(z: {{C}}) -> {{C}} { return divide_{{C}}(opaque_{{C}}(one_{{C}}()), z); }

fn sqrt_{{C}}(z: {{C}}) -> {{C}} {
    let half_exponent = larger_exponent_{{T}}(z) >> 1u;
    let reduced = shift_exponents_{{T}}(z, -2 * half_exponent);
    let root = moderate_sqrt_{{T}}(0.5 * (abs(reduced.x) + moderate_hypot_{{T}}(reduced)));
    var larger = root * power_of_two_{{T}}(half_exponent);
    var smaller = moderate_divide_{{T}}(shift_exponent_{{T}}(z.y, -half_exponent - 1), root);
    if !isfinite_{{C}}(z) | iszero_{{C}}(z) {
        larger = where_{{T}}(
            isinf_{{C}}(z), infinity_{{T}}(), where_{{T}}(iszero_{{C}}(z), 0.0, nan_{{T}}())
        );
        smaller = where_{{T}}(isinf_{{T}}(z.y), z.y, where_{{T}}(isnan_{{C}}(z), nan_{{T}}(), 0.0));
    }
    let left = signbit_{{T}}(z.x);
    return {{C}}(
        abs_{{T}}(where_{{T}}(left, smaller, larger)),
        copysign_{{T}}(where_{{T}}(left, larger, smaller), z.y),
    );
}
{% endfor %}
