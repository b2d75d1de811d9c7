// WGSL's operators and builtins on lowered types, for those that only users' code needs.

// What `float16` means in a user's source. It is rounded when it is stored.
alias float16_value = f32;

{% if not int64 %}
fn quotient_int64(a: int64, b: int64) -> int64 {
    let magnitude = quotient_uint64(abs_int64(a), abs_int64(b));
    return select(magnitude, negative_int64(magnitude), signbit_int64(a) != signbit_int64(b));
}
// WGSL divides by 1 in place of 0, and takes the count of a shift modulo the width.
{% for T in ["int64", "uint64"] %}
fn truncated_quotient_{{T}}(a: vec2u, b: vec2u) -> vec2u {
    return quotient_{{T}}(a, select(b, vec2u(1u, 0u), all(b == vec2u())));
}
fn truncated_remainder_{{T}}(a: vec2u, b: vec2u) -> vec2u {
    return select(subtract_{{T}}(a, multiply_{{T}}(quotient_{{T}}(a, b), b)), vec2u(), all(b == vec2u()));
}
// The library's own cast wraps as NumPy's does. WGSL's stops at the last f32 that is in range.
fn saturated_{{T}}_from_float32(x: f32) -> vec2u {
    return {{T}}_from_binary64(binary64_from_float32(min(x, 0x1.fffffep{{62 if T == "int64" else 63}}f)));
}
{% for side in ["left", "right"] %}
fn wrapped_shift_{{side}}_{{T}}(x: vec2u, count: u32) -> vec2u { return shift_{{side}}_{{T}}(x, count & 63u); }
{% endfor %}
{% endfor %}

fn truncated_remainder_binary64(a: vec2u, b: vec2u) -> vec2u {
    return subtract_binary64(a, multiply_binary64(trunc_binary64(quotient_binary64(a, b)), b));
}
fn bool_from_binary64(x: vec2u) -> bool { return !iszero_binary64(x); }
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
fn distance1_binary64(a: vec2u, b: vec2u) -> vec2u { return abs_binary64(subtract_binary64(a, b)); }
{% for n in [2, 3, 4] %}
fn length{{n}}_binary64(x: pairs{{n}}) -> vec2u { return sqrt_binary64(dot{{n}}_binary64(x, x)); }
fn distance{{n}}_binary64(a: vec{{n}}<f64>, b: vec{{n}}<f64>) -> f64 { return length(a - b); }
{% endfor %}
{% endif %}
