// WGSL's operators and builtins on lowered types, as far as only users' code has them.
{% if not int64 %}
fn quotient_int64(a: int64, b: int64) -> int64 {
    let magnitude = quotient_uint64(abs_int64(a), abs_int64(b));
    return select(magnitude, negative_int64(magnitude), signbit_int64(a) != signbit_int64(b));
}
{% for T in ["int64", "uint64", "binary64"] %}
fn truncated_remainder_{{T}}(a: vec2u, b: vec2u) -> vec2u {
    return subtract_{{T}}(a, multiply_{{T}}(trunc_{{T}}(quotient_{{T}}(a, b)), b));
}
{% endfor %}

fn fract_binary64(x: vec2u) -> vec2u { return subtract_binary64(x, floor_binary64(x)); }
fn step_binary64(edge: vec2u, x: vec2u) -> vec2u { return binary64_from_bool(less_equal_binary64(edge, x)); }
fn saturate_binary64(x: vec2u) -> vec2u { return clamp_binary64(x, vec2u(), binary64_from_bool(true)); }
fn mix_binary64(a: vec2u, b: vec2u, t: vec2u) -> vec2u {
    return mad_binary64(a, subtract_binary64(binary64_from_bool(true), t), multiply_binary64(b, t));
}
fn dot3_binary64(a: pairs3, b: pairs3) -> vec2u {
    return mad_binary64(a[2], b[2], dot2_binary64(pairs2(a[0], a[1]), pairs2(b[0], b[1])));
}
fn length1_binary64(x: vec2u) -> vec2u { return abs_binary64(x); }
{% for n in [2, 3, 4] %}
fn length{{n}}_binary64(x: pairs{{n}}) -> vec2u { return sqrt_binary64(dot{{n}}_binary64(x, x)); }
{% endfor %}
{% endif %}
