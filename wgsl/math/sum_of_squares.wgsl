// Sums of squares that neither overflow nor underflow. A sum is held in a complex number as
// (total, unit), and stands for total * unit^2; the unit is a power of two, or zero for no terms.
{% from "math/formats.jinja" import formats, complex_of %}
{% for T, F, V, U, I, M, BIAS in formats %}
{% set C = complex_of[T] %}

// The bits of a power of two near a magnitude, whose reciprocal is normal too.
fn unit_bits_{{T}}(magnitude: {{U}}) -> {{U}} {
    return clamp(magnitude >> {{M}}u, {{U}}(1), {{U}}({{2 * BIAS - 1}})) << {{M}}u;
}

fn scaled_square_{{T}}(x: {{T}}) -> {{C}} {
    let unit = unit_bits_{{T}}(magnitude_bits_{{T}}(x));
    let reduced = opaque_{{T}}(x * bitcast<{{F}}>({{2 * BIAS * 2 ** M}} - unit));
    return {{C}}(reduced * reduced, bitcast<{{F}}>(unit));
}
fn scaled_square_{{C}}(z: {{C}}) -> {{C}} {
    let unit = unit_bits_{{T}}(max(magnitude_bits_{{T}}(z.x), magnitude_bits_{{T}}(z.y)));
    let reduced = opaque_{{C}}(z * bitcast<{{F}}>({{2 * BIAS * 2 ** M}} - unit));
    return {{C}}(fma(reduced.x, reduced.x, reduced.y * reduced.y), bitcast<{{F}}>(unit));
}

fn scaled_add_{{C}}(a: {{C}}, b: {{C}}) -> {{C}} {
    let units = vec2(bitcast<{{U}}>(a.y), bitcast<{{U}}>(b.y));
    let first = units.x >= units.y;
    let larger = max(units.x, units.y);
    let gap = min(2 * (larger - min(units.x, units.y)), {{U}}({{BIAS * 2 ** M}}));
    let weight = bitcast<{{F}}>({{BIAS * 2 ** M}} - gap);
    let total = fma(where_{{T}}(first, b.x, a.x), weight, where_{{T}}(first, a.x, b.x));
    return {{C}}(total, bitcast<{{F}}>(larger));
}

fn scaled_root_{{C}}(sum: {{C}}) -> {{T}} { return sqrt_{{T}}(sum.x) * sum.y; }
{% endfor %}
