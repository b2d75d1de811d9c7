// The Bessel functions of orders 0 and 1.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

{% for n in [0, 1] %}
// Below 3 and below 8, for x >= 0.
{% for kind in "ji" %}
fn near_{{kind}}{{n}}_{{T}}(x: {{T}}) -> {{T}} {
    let square = opaque_{{T}}(x * x);
    return {{"x * " if n}}opaque_{{T}}(fma(square, {{kind}}{{n}}_fit_{{T}}(square), {{1 / (n + 1)}}));
}
{% endfor %}

// (J, Y) from 3 on. The phase is taken from sin(x) and cos(x), which hold for any x.
fn far_hankel{{n}}_{{T}}(x: {{T}}) -> {{V}} {
    let at = 1.0 / (x + 1.0);
    let p = hankel{{n}}_real_fit_{{T}}(at);
    let q = hankel{{n}}_imag_fit_{{T}}(at) / x;
    let point = sincos_{{T}}(x);
    let sum = opaque_{{T}}(point.x + point.y);
    let difference = opaque_{{T}}(point.x - point.y);
    let turn = {{V}}({{"difference, -sum" if n else "sum, difference"}});
    return {{V}}(fma(p, turn.x, -q * turn.y), fma(p, turn.y, q * turn.x)) / sqrt_{{T}}(x);
}

fn j{{n}}_{{T}}(x: {{T}}) -> {{T}} {
    let size = abs_{{T}}(x);
    var result: {{T}};
    if iswithin_{{T}}(x, 3.0) { result = near_j{{n}}_{{T}}(size); } else { result = far_hankel{{n}}_{{T}}(size).x; }
    return nan_unless_{{T}}(isfinite_{{T}}(x), {{"negate_if_%s(signbit_%s(x), result)" % (T, T) if n else "result"}});
}

fn y{{n}}_{{T}}(x: {{T}}) -> {{T}} {
    var result: {{T}};
    if iswithin_{{T}}(x, 3.0) {
        let singular = log_{{T}}(x) * near_j{{n}}_{{T}}(x){{" - reciprocal_%s(x)" % T if n}};
        result = fma(2.0 * inverse_pi_{{T}}.x, singular, {{"x * " if n}}y{{n}}_fit_{{T}}(x * x));
    } else {
        result = far_hankel{{n}}_{{T}}(x).y;
    }
    return where_{{T}}(iszero_{{T}}(x), lowest_{{T}}(), nan_unless_{{T}}(ispositive_{{T}}(x) & isfinite_{{T}}(x), result));
}

{% for suffix in ["", "e"] %}
fn i{{n}}{{suffix}}_{{T}}(x: {{T}}) -> {{T}} {
    let size = abs_{{T}}(x);
    var result: {{T}};
    if iswithin_{{T}}(x, 8.0) {
        result = near_i{{n}}_{{T}}(size){{" * exp_%s(-size)" % T if suffix}};
    } else {
        result = i{{n}}_far_fit_{{T}}(1.0 / size) / sqrt_{{T}}(size);
        {% if not suffix %}
        result = nan_unless_{{T}}(isfinite_{{T}}(x), scaled_exp_{{T}}(twofold_{{T}}(size), result));
        {% endif %}
    }
    return nan_unless_{{T}}(!isnan_{{T}}(x), {{"copysign_%s(result, x)" % T if n else "result"}});
}

fn k{{n}}{{suffix}}_{{T}}(x: {{T}}) -> {{T}} {
    var result: {{T}};
    if iswithin_{{T}}(x, 1.0) {
        {% if n %}
        result = reciprocal_{{T}}(x) + opaque_{{T}}(fma(log_{{T}}(x), near_i1_{{T}}(x), x * k1_fit_{{T}}(x * x)));
        {% else %}
        result = fma(-log_{{T}}(x), near_i0_{{T}}(x), k0_fit_{{T}}(x * x));
        {% endif %}
        {% if suffix %}
        result *= exp_{{T}}(x);
        {% endif %}
    } else {
        result = k{{n}}_far_fit_{{T}}(1.0 / (x + 2.0)) / sqrt_{{T}}(x);
        {% if not suffix %}
        result = scaled_exp_{{T}}(twofold_{{T}}(-x), result);
        {% endif %}
    }
    return where_{{T}}(iszero_{{T}}(x), infinity_{{T}}(), nan_unless_{{T}}(ispositive_{{T}}(x), result));
}
{% endfor %}
{% endfor %}
{% endfor %}
