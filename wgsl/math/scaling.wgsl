// Taking floats apart and scaling them by powers of two.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// The bits that |x| would have if the exponent field could go below 1: subnormals are normalised.
fn unbounded_bits_{{T}}(x: {{T}}) -> {{I}} {
    let magnitude = bitcast<{{I}}>(magnitude_bits_{{T}}(x));
    let lifted = bitcast<{{I}}>({{F}}(magnitude)) - {{(BIAS + M - 1) * 2 ** M}};
    return select(magnitude, lifted, magnitude < {{2 ** M}});
}

// floor(log2 |x|). Zero gives {{1 - 2 * BIAS - M}}; infinity and NaN give {{BIAS + 1}}.
fn exponent_{{T}}(x: {{T}}) -> i32 { return i32(unbounded_bits_{{T}}(x) >> {{M}}u) - {{BIAS}}; }

// The digits of a finite, nonzero x as an integer whose leading bit is bit {{M}}.
fn significand_{{T}}(x: {{T}}) -> {{U}} {
    return (bitcast<{{U}}>(unbounded_bits_{{T}}(x)) & {{2 ** M - 1}}) | {{2 ** M}};
}

// Neither zero, infinite nor NaN.
fn isregular_{{T}}(x: {{T}}) -> bool {
    return magnitude_bits_{{T}}(x) - 1 < {{(2 * BIAS + 1) * 2 ** M - 1}};
}

// |x| < limit, which is false for NaN.
fn iswithin_{{T}}(x: {{T}}, limit: {{T}}) -> bool {
    return magnitude_bits_{{T}}(x) < bitcast<{{U}}>(limit);
}

// Whether both lie from 2^-{{BIAS // 4}} to 2^{{BIAS // 4}}, so that their products and quotients are far from subnormal.
fn are_moderate_{{T}}(a: {{T}}, b: {{T}}) -> bool {
    let least = {{U}}({{(BIAS - BIAS // 4) * 2 ** M}});
    return max(magnitude_bits_{{T}}(a) - least, magnitude_bits_{{T}}(b) - least) < {{BIAS // 4 * 2 * 2 ** M}};
}

fn negate_if_{{T}}(condition: bool, x: {{T}}) -> {{T}} {
    return bitcast<{{F}}>(bitcast<{{U}}>(x) ^ ({{U}}(condition) << {{U[1:] | int - 1}}u));
}

// 2^n for {{1 - BIAS}} <= n <= {{BIAS}}, and zero for n = -{{BIAS}}.
fn power_of_two_{{T}}(n: i32) -> {{T}} { return bitcast<{{F}}>({{I}}(n + {{BIAS}}) << {{M}}u); }

// A cheap x * 2^n for x of moderate size. Subnormals are left to the driver.
fn rescale_{{T}}(x: {{T}}, n: i32) -> {{T}} {
    let bounded = clamp(n, {{2 - 2 * BIAS}}, {{2 * BIAS}});
    let half = bounded >> 1u;
    let partly = opaque_{{T}}(opaque_{{T}}(x) * power_of_two_{{T}}(half));
    return opaque_{{T}}(partly * power_of_two_{{T}}(bounded - half));
}

// The float nearest to digits * 2^(exponent - {{M + 2}}), where bit {{M + 2}} leads the digits.
fn nearest_{{T}}(digits: {{U}}, exponent: i32) -> {{T}} {
    let dropped = u32(clamp({{1 - BIAS}} - exponent, 0, {{M + 2}})) + 2u;
    let below_half = ({{U}}(1) << (dropped - 1u)) - 1;
    let kept = (digits + below_half + ((digits >> dropped) & 1)) >> dropped;
    let bits = ({{U}}(clamp(exponent + {{BIAS - 1}}, 0, {{2 * BIAS}})) << {{M}}u) + kept;
    return bitcast<{{F}}>(min(bits, {{U}}({{(2 * BIAS + 1) * 2 ** M}})));
}

// x * 2^n, correctly rounded for every x and n, subnormals included.
fn scalbn_{{T}}(x: {{T}}, n: i32) -> {{T}} {
    let exponent = exponent_{{T}}(x) + clamp(n, -{{4 * BIAS}}, {{4 * BIAS}});
    let magnitude = nearest_{{T}}(significand_{{T}}(x) << 2u, exponent);
    return where_{{T}}(isregular_{{T}}(x), copysign_{{T}}(magnitude, x), x);
}

// x * 2^n for a result that does not overflow. Zero takes the place of a subnormal result.
fn shift_exponent_{{T}}(x: {{T}}, n: i32) -> {{T}} {
    let unbounded = unbounded_bits_{{T}}(x);
    let bits = unbounded + ({{I}}(n) << {{M}}u);
    let normal = i32(unbounded >> {{M}}u) + n > 0;
    let shifted = copysign_{{T}}(where_{{T}}(normal, bitcast<{{F}}>(bits), 0.0), x);
    return where_{{T}}(isregular_{{T}}(x), shifted, x);
}
fn shift_exponents_{{T}}(v: {{V}}, n: i32) -> {{V}} {
    return {{V}}(shift_exponent_{{T}}(v.x, n), shift_exponent_{{T}}(v.y, n));
}
fn larger_exponent_{{T}}(v: {{V}}) -> i32 {
    return i32(max(unbounded_bits_{{T}}(v.x), unbounded_bits_{{T}}(v.y)) >> {{M}}u) - {{BIAS}};
}

fn nextafter_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let outwards = (rank_{{T}}(a) < rank_{{T}}(b)) != signbit_{{T}}(a);
    let bits = bitcast<{{U}}>(a);
    var next = bitcast<{{F}}>(select(bits - 1, bits + 1, outwards));
    // FXC would flush a subnormal constant.
    let least = bitcast<{{F}}>({{U}}(1u | hidden_zero));
    next = where_{{T}}(iszero_{{T}}(a), copysign_{{T}}(least, b), next);
    next = where_{{T}}(rank_{{T}}(a) == rank_{{T}}(b), b, next);
    return where_{{T}}(isnan_{{T}}(a) | isnan_{{T}}(b), nan_{{T}}(), next);
}
{% endfor %}
