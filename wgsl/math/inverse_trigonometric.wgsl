// asin, acos, atan and atan2.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// The twofold asin(s), where s is |x| up to 1/2 and sqrt((1 - |x|) / 2) above.
fn folded_asin_{{T}}(x: {{T}}) -> {{V}} {
    let central = iswithin_{{T}}(x, 0.5);
    let square = opaque_{{T}}(where_{{T}}(central, x * x, fma(abs(x), -0.5, 0.5)));
    let s = select(twofold_sqrt_{{T}}({{V}}(square, 0.0)), {{V}}(abs(x), 0.0), central);
    return {{V}}(s.x, opaque_{{T}}(fma(s.x * square, asin_series_{{T}}(square), s.y)));
}

// half_turns * pi + angle, for half_turns of 0, 1/2 or 1.
fn add_half_turns_{{T}}(half_turns: {{T}}, angle: {{V}}) -> {{T}} {
    let sum = ordered_sum_{{T}}(half_turns * pi_{{T}}.x, angle.x);
    return sum.x + opaque_{{T}}(sum.y + fma(half_turns, pi_{{T}}.y, angle.y));
}

fn asin_{{T}}(x: {{T}}) -> {{T}} {
    let central = iswithin_{{T}}(x, 0.5);
    let angle = folded_asin_{{T}}(x) * where_{{T}}(central, 1.0, -2.0);
    let result = copysign_{{T}}(add_half_turns_{{T}}(where_{{T}}(central, 0.0, 0.5), angle), x);
    return where_{{T}}(isnegligible_{{T}}(x), x, where_{{T}}(abs(x) > 1.0, nan_{{T}}(), result));
}

fn acos_{{T}}(x: {{T}}) -> {{T}} {
    let central = iswithin_{{T}}(x, 0.5);
    let angle = folded_asin_{{T}}(x)
        * negate_if_{{T}}(signbit_{{T}}(x), where_{{T}}(central, -1.0, 2.0));
    let result = add_half_turns_{{T}}(where_{{T}}(central, 0.5, {{F}}(signbit_{{T}}(x))), angle);
    return where_{{T}}(less_equal_{{T}}(abs_{{T}}(x), 1.0), result, nan_{{T}}());
}

// half_turns * pi + sign * (offset + atan(slope)), with |slope| < 0.17.
struct Bearing_{{T}} { half_turns: {{T}}, sign: {{T}}, offset: {{V}}, slope: {{V}} }

// The angle of the point (x, |y|), whose larger coordinate is of moderate size.
fn bearing_{{T}}(y: {{T}}, x: {{T}}) -> Bearing_{{T}} {
    let steep = abs(y) > abs(x);
    let rise = min(abs(y), abs(x));
    let run = max(abs(y), abs(x));
    // Rotate by the nearest of four slopes. They are powers of two, so the new y is exact.
    let above = vec3(rise) > run * vec3<{{F}}>(0.16, 0.37, 0.72);
    let turn = where_{{T}}(
        above.y, where_{{T}}(above.z, 1.0, 0.5), where_{{T}}(above.x, 0.25, 0.0)
    );
    let slope = twofold_divide_{{T}}(
        {{V}}(opaque_{{T}}(fma(-turn, run, rise)), 0.0),
        ordered_sum_{{T}}(run, turn * rise),
    );
    let offset = select(
        {{V}}(), select(atan_quarter_{{T}}, atan_half_{{T}}, above.y), above.x & !above.z
    );
    let sign = negate_if_{{T}}(steep != signbit_{{T}}(x), 1.0);
    let axis = where_{{T}}(steep, 0.5, {{F}}(signbit_{{T}}(x)));
    return Bearing_{{T}}(axis + where_{{T}}(above.z, 0.25 * sign, 0.0), sign, offset, slope);
}

fn bearing_radians_{{T}}(bearing: Bearing_{{T}}) -> {{T}} {
    let s = bearing.slope;
    let square = s.x * s.x;
    let sum = ordered_sum_{{T}}(bearing.offset.x, s.x);
    let low = fma(s.x * square, atan_series_{{T}}(square), s.y) + (sum.y + bearing.offset.y);
    return add_half_turns_{{T}}(bearing.half_turns, {{V}}(sum.x, low) * bearing.sign);
}

fn atan_{{T}}(x: {{T}}) -> {{T}} {
    let angle = bearing_radians_{{T}}(bearing_{{T}}(min(abs(x), {{2.0 ** (2 * M)}}), 1.0));
    return where_{{T}}(isnegligible_{{T}}(x), x, copysign_{{T}}(angle, x));
}

// A point of moderate size in the direction of v, also for the origin and the infinities.
fn direction_{{T}}(v: {{V}}) -> {{V}} {
    let shifted = shift_exponents_{{T}}(v, {{M}} - larger_exponent_{{T}}(v));
    let on_x = isinf_{{T}}(v.x) | (iszero_{{T}}(v.x) & iszero_{{T}}(v.y));
    let on_y = isinf_{{T}}(v.y);
    return {{V}}(
        where_{{T}}(on_x | on_y, copysign_{{T}}({{F}}(on_x), v.x), shifted.x),
        where_{{T}}(on_x | on_y, copysign_{{T}}({{F}}(on_y), v.y), shifted.y),
    );
}

fn atan2_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    var point = {{V}}(opaque_{{T}}(b), opaque_{{T}}(a));
    var invalid = false;
    if !are_moderate_{{T}}(a, b) {
        invalid = isnan_{{T}}(a) | isnan_{{T}}(b);
        // The angle of every real number is found here.
        if iszero_{{T}}(a) & !invalid {
            return copysign_{{T}}(where_{{T}}(signbit_{{T}}(b), pi_{{T}}.x, 0.0), a);
        }
        point = direction_{{T}}(point);
    }
    let angle = copysign_{{T}}(bearing_radians_{{T}}(bearing_{{T}}(point.y, point.x)), a);
    return where_{{T}}(invalid, nan_{{T}}(), angle);
}
{% endfor %}
