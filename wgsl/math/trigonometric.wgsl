// sin, cos and tan over the whole range.
{% from "math/formats.jinja" import formats %}

fn wide_product_float32(a: u32, b: u32) -> vec2u { return wide_product(a, b); }
fn wide_product_float64(a: u64, b: u64) -> vec2<u64> {
    let x = vec2(a & 0xffffffff, a >> 32u);
    let y = vec2(b & 0xffffffff, b >> 32u);
    let first = x.y * y.x + ((x.x * y.x) >> 32u);
    let second = x.x * y.y + (first & 0xffffffff);
    return vec2(a * b, x.y * y.y + (first >> 32u) + (second >> 32u));
}

{% for T, F, V, U, I, M, BIAS in formats %}
{% set WORD = U[1:] | int %}
{% set QUARTER = WORD // 4 %}

// quadrant * pi / 2 + rest, where the twofold rest is within about pi / 4 of zero.
struct Angle_{{T}} { quadrant: i32, rest: {{V}} }

// |x| * 2 / pi modulo 4 in three words of fixed point. Earlier digits of 2 / pi would only add
// whole turns, and later ones too little to matter even where x is closest to a multiple of pi / 2.
fn reduce_large_angle_{{T}}(x: {{T}}) -> Angle_{{T}} {
    let start = u32(exponent_{{T}}(x) + {{WORD - M - 2}});
    let words = two_over_pi_words_{{T}}(start / {{WORD}}u);
    let shift = start % {{WORD}}u;
    let window = (words.xyz << vec3(shift))
        | ((words.yzw >> vec3(1u)) >> vec3({{WORD - 1}}u - shift));
    let digits = significand_{{T}}(x);
    let last = wide_product_{{T}}(digits, window.z);
    let second = wide_product_{{T}}(digits, window.y);
    let middle = second.x + last.y;
    let first = digits * window.x + second.y + {{U}}(middle < last.y);

    // The fraction, read as signed, in three pieces that floats hold exactly.
    let top = bitcast<{{I}}>(first << 2u) >> {{QUARTER + 2}}u;
    let next = ((first & {{2 ** QUARTER - 1}}) << {{2 * QUARTER}}u) | (middle >> {{2 * QUARTER}}u);
    let bottom = ((middle & {{2 ** (2 * QUARTER) - 1}}) << {{QUARTER}}u)
        | (last.x >> {{3 * QUARTER}}u);
    let fraction = twofold_add_{{T}}(
        ordered_sum_{{T}}(
            {{F}}(top) * {{2.0 ** (2 - 3 * QUARTER)}}, {{F}}(next) * {{2.0 ** (2 - 6 * QUARTER)}}
        ),
        {{V}}({{F}}(bottom) * {{2.0 ** (2 - 9 * QUARTER)}}, 0.0),
    );
    let quadrant = i32(first >> {{WORD - 2}}u) + i32(top < 0);
    return Angle_{{T}}(quadrant, twofold_multiply_{{T}}(fraction, 0.5 * pi_{{T}}));
}

// The angle |x|. Infinity and NaN leave a rest of NaN.
fn reduce_angle_{{T}}(x: {{T}}) -> Angle_{{T}} {
    // Below the limit the count has at most half the digits, so the first three products are exact.
    let size = opaque_{{T}}(abs_{{T}}(x));
    let count = round(size * (2.0 * inverse_pi_{{T}}.x));
    let first = opaque_{{T}}(fma(count, -quarter_turn_{{T}}.x, size));
    let second = opaque_{{T}}(fma(count, -quarter_turn_{{T}}.y, first));
    let third = ordered_sum_{{T}}(second, count * -quarter_turn_{{T}}.z);
    var angle = Angle_{{T}}(
        i32(count), {{V}}(third.x, opaque_{{T}}(fma(count, -quarter_turn_{{T}}.w, third.y)))
    );
    if !iswithin_{{T}}(x, {{2.0 ** (12 if F == "f32" else 22)}}) {
        angle = reduce_large_angle_{{T}}(x);
        angle.rest.x = where_{{T}}(isfinite_{{T}}(x), angle.rest.x, nan_{{T}}());
    }
    return angle;
}

// (sin(r) - r.x, cos(r) - 1) of a reduced, twofold r.
fn sincos_tails_{{T}}(r: {{V}}) -> {{V}} {
    let square = opaque_{{T}}(r.x * r.x);
    let sine = fma(square, fma(r.x, sin_series_{{T}}(square), -0.5 * r.y), r.y);
    let small = opaque_{{T}}(fma(square * square, cos_series_{{T}}(square), -r.x * r.y));
    return {{V}}(opaque_{{T}}(sine), opaque_{{T}}(fma(square, -0.5, small)));
}

// (sin, cos, cos - 1).
fn circle_point_{{T}}(angle: Angle_{{T}}) -> vec3<{{F}}> {
    let tails = sincos_tails_{{T}}(angle.rest);
    let s = angle.rest.x + tails.x;
    let c = 1.0 + tails.y;
    let odd = (angle.quadrant & 1) != 0;
    let sine = negate_if_{{T}}((angle.quadrant & 2) != 0, where_{{T}}(odd, c, s));
    let cosine = negate_if_{{T}}(((angle.quadrant + 1) & 2) != 0, where_{{T}}(odd, s, c));
    return vec3(sine, cosine, where_{{T}}((angle.quadrant & 3) == 0, tails.y, cosine - 1.0));
}

// (sin x, cos x, cos x - 1).
fn sincos_{{T}}(x: {{T}}) -> vec3<{{F}}> {
    let point = circle_point_{{T}}(reduce_angle_{{T}}(x));
    return vec3(
        where_{{T}}(isnegligible_{{T}}(x), x, negate_if_{{T}}(signbit_{{T}}(x), point.x)), point.yz
    );
}
fn sin_{{T}}(x: {{T}}) -> {{T}} { return sincos_{{T}}(x).x; }
fn cos_{{T}}(x: {{T}}) -> {{T}} { return sincos_{{T}}(x).y; }

fn tan_{{T}}(x: {{T}}) -> {{T}} {
    let angle = reduce_angle_{{T}}(x);
    let tails = sincos_tails_{{T}}(angle.rest);
    let s = ordered_sum_{{T}}(angle.rest.x, tails.x);
    let c = ordered_sum_{{T}}(1.0, tails.y);
    let odd = (angle.quadrant & 1) != 0;
    let ratio = twofold_round_{{T}}(twofold_divide_{{T}}(select(s, c, odd), select(c, s, odd)));
    return where_{{T}}(isnegligible_{{T}}(x), x, negate_if_{{T}}(odd != signbit_{{T}}(x), ratio));
}

{% set nearest = "round" if F == "f32" else "round_" ~ T %}
// (sin, cos) of pi times a twofold number. Multiples of 1/2 give exact results.
fn sincospi_of_twofold_{{T}}(w: {{V}}) -> {{V}} {
    let within_turn = opaque_{{T}}(fma({{nearest}}(0.5 * w.x), -2.0, distinct_{{T}}(w.x)));
    let sum = exact_sum_{{T}}(within_turn, w.y);
    let count = {{nearest}}(2.0 * sum.x);
    let rest = twofold_multiply_{{T}}(
        {{V}}(opaque_{{T}}(fma(count, -0.5, sum.x)), sum.y), pi_{{T}}
    );
    let point = circle_point_{{T}}(Angle_{{T}}(i32(count), rest));
    return {{V}}(
        where_{{T}}(iszero_{{T}}(point.x), 0.0, point.x),
        where_{{T}}(iszero_{{T}}(point.y), 0.0, point.y),
    );
}
fn sincospi_{{T}}(x: {{T}}) -> {{V}} { return sincospi_of_twofold_{{T}}({{V}}(x, 0.0)); }

// The same bits in fewer steps, for x from 0 to 2.
fn moderate_sincospi_{{T}}(x: {{T}}) -> {{V}} {
    let count = {{nearest}}(2.0 * x);
    let rest = opaque_{{T}}(fma(count, -0.5, x));
    let product = exact_product_{{T}}(rest, pi_{{T}}.x);
    let tails = sincos_tails_{{T}}({{V}}(product.x, opaque_{{T}}(fma(rest, pi_{{T}}.y, product.y))));
    let s = product.x + tails.x;
    let c = 1.0 + tails.y;
    // The sine and the cosine of `count` quarter turns, which are 0, 1 or -1.
    let sine = abs(abs(count - 1.0) - 2.0) - 1.0;
    let cosine = abs(count - 2.0) - 1.0;
    return {{V}}(fma(s, cosine, c * sine), fma(c, cosine, -s * sine));
}
{% endfor %}
