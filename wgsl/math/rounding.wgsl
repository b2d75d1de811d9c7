// Rounding to whole numbers, floor division and the exact remainder.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// A driver that flushes subnormals would round them as zeros, so a small normal stands in.
{% for name in ["floor", "ceil"] %}
fn {{name}}_{{T}}(x: {{T}}) -> {{T}} {
    let small = iswithin_{{T}}(x, 0.5) & !iszero_{{T}}(x);
    return copysign_{{T}}({{name}}(where_{{T}}(small, copysign_{{T}}(0.5, x), x)), x);
}
{% endfor %}
{% if F == "f64" and int64 %}
// Without AVX-512, lavapipe's builtins leave a value above 2^24 as it is, and round ties inwards.
fn trunc_{{T}}(x: {{T}}) -> {{T}} { return copysign_{{T}}(floor(abs_{{T}}(x)), x); }
fn round_{{T}}(x: {{T}}) -> {{T}} {
    // This step cancels, so it is hidden even from a kernel that turns `opaque` off.
    let whole = distinct_{{T}}(abs_{{T}}(x) + {{2.0 ** M}}) - {{2.0 ** M}};
    return where_{{T}}(iswithin_{{T}}(x, {{2.0 ** M}}), copysign_{{T}}(whole, x), x);
}
{% else %}
fn trunc_{{T}}(x: {{T}}) -> {{T}} { return copysign_{{T}}(trunc(x), x); }
fn round_{{T}}(x: {{T}}) -> {{T}} { return copysign_{{T}}(round(x), x); }
{% endif %}

// |a| modulo |b| for finite |a| >= |b| > 0, or with `complement` |b| minus that.
// Long division, {{M - 4}} bits a step: floats estimate each digit, and integers keep the remainder.
fn modulo_{{T}}(a: {{T}}, b: {{T}}, complement: bool) -> {{T}} {
    let divisor = bitcast<{{I}}>(significand_{{T}}(b));
    let inverse = 1.0 / {{F}}(divisor);
    var rest = bitcast<{{I}}>(significand_{{T}}(a));
    var bits_left = exponent_{{T}}(a) - exponent_{{T}}(b);
    while bits_left >= 0 {
        let bits = min(bits_left, {{M - 4}});
        let digits = {{I}}(round_{{T}}({{F}}(rest) * inverse * power_of_two_{{T}}(bits)));
        rest = (rest << u32(bits)) - digits * divisor;
        bits_left -= {{M - 4}};
    }
    rest = select(rest, -rest, complement);
    rest = select(rest, rest + divisor, rest < 0);
    return scalbn_{{T}}({{F}}(rest), exponent_{{T}}(b) - {{M}});
}

// Whether one step of that division is enough, with nothing to normalise.
fn divides_at_once_{{T}}(a: {{T}}, b: {{T}}) -> bool {
    return are_moderate_{{T}}(a, b) & (magnitude_bits_{{T}}(a) < magnitude_bits_{{T}}(b) + {{(M - 5) * 2 ** M}});
}

// The whole part of |a / b|, and the remainder in last places of b, or 1 if |a| < |b|.
fn short_division_{{T}}(a: {{T}}, b: {{T}}) -> vec2<{{I}}> {
    let top = bitcast<{{I}}>(magnitude_bits_{{T}}(a));
    let bottom = bitcast<{{I}}>(magnitude_bits_{{T}}(b));
    let divisor = (bottom & {{2 ** M - 1}}) | {{2 ** M}};
    let dividend = ((top & {{2 ** M - 1}}) | {{2 ** M}}) << (u32((top >> {{M}}u) - (bottom >> {{M}}u)) & {{U[1:] | int - 1}}u);
    let near = bitcast<{{I}}>(abs(a) / abs(b) + {{2.0 ** M}}) - {{(BIAS + M) * 2 ** M}};
    let rest = dividend - near * divisor;
    let below = select(vec2(near, rest), vec2(near - 1, rest + divisor), rest < 0);
    return select(below, vec2<{{I}}>(0, 1), top < bottom);
}

fn remainder_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
{% if F == "f32" or int64 %}
    if divides_at_once_{{T}}(a, b) {
        let unit = bitcast<{{F}}>((bitcast<{{U}}>(b) & {{(2 * BIAS + 1) * 2 ** M}}) - {{M * 2 ** M}});
        let places = short_division_{{T}}(a, b).y;
        let is_less = magnitude_bits_{{T}}(a) < magnitude_bits_{{T}}(b);
        let size = where_{{T}}(is_less, abs_{{T}}(a), {{F}}(places) * unit);
        let wraps = (signbit_{{T}}(a) != signbit_{{T}}(b)) & (places != 0);
        return copysign_{{T}}(where_{{T}}(wraps, abs_{{T}}(b) - size, size), b);
    }
{% endif %}
    let opposed = (signbit_{{T}}(a) != signbit_{{T}}(b)) & !iszero_{{T}}(a);
    if !isfinite_{{T}}(a) | isnan_{{T}}(b) | iszero_{{T}}(b) { return nan_{{T}}(); }
    var rest: {{T}};
    if magnitude_bits_{{T}}(a) < magnitude_bits_{{T}}(b) {
        rest = where_{{T}}(opposed, a + b, a);
    } else {
        rest = modulo_{{T}}(a, b, opposed);
    }
    return copysign_{{T}}(rest, b);
}

// Taking the remainder off first keeps a quotient just short of a whole number from rounding up.
fn floor_divide_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let opposed = signbit_{{T}}(a) != signbit_{{T}}(b);
{% if F == "f32" or int64 %}
    if divides_at_once_{{T}}(a, b) {
        let parts = short_division_{{T}}(a, b);
        return {{F}}(select(parts.x, -parts.x - {{I}}(parts.y != 0), opposed));
    }
{% endif %}
    let regular = isregular_{{T}}(a) & isregular_{{T}}(b);
    var dividend = where_{{T}}(regular, 0.0, abs_{{T}}(a));
    var divisor = abs_{{T}}(b);
    var inexact = regular;
    if regular & (magnitude_bits_{{T}}(a) >= magnitude_bits_{{T}}(b)) {
        // Small operands are scaled up, so that their remainder is not subnormal.
        let lift = select(0, {{2 * M}}, iswithin_{{T}}(a, {{2.0 ** M}}));
        let lifted = shift_exponent_{{T}}(abs_{{T}}(a), lift);
        divisor = shift_exponent_{{T}}(divisor, lift);
        let rest = modulo_{{T}}(lifted, divisor, false);
        dividend = lifted - rest;
        inexact = !iszero_{{T}}(rest);
    }
    let ratio = divide_{{T}}(dividend, divisor) + where_{{T}}(opposed & inexact, 1.0, 0.0);
    let quotient = opaque_{{T}}(negate_if_{{T}}(opposed, ratio));
    let below = floor(quotient);
    let nearest = where_{{T}}(quotient - below > 0.5, below + 1.0, below);
    return where_{{T}}(isregular_{{T}}(quotient), nearest, quotient);
}
{% endfor %}
