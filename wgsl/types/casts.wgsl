// `to_from_source(x)` for every pair of dtypes.
{% set real_of = {"complex64": "float32", "complex128": "float64"} %}

{% for T, kind in dtypes %}
{% for S, source_kind in dtypes %}
fn {{T}}_from_{{S}}(x: {{S}}) -> {{T}} {
{% if T == S %}
    return x;
{% elif kind == "b" %}
    return !iszero_{{S}}(x);
{% elif source_kind == "b" %}
    return where_{{T}}(x, one_{{T}}(), zero_{{T}}());
{% elif kind == "c" %}
    return {{T}}({{real_of[T]}}_from_{{S}}(x), {{real_of[T]}}_from_{{real_of.get(S, S)}}(imag_{{S}}(x)));
{% elif source_kind == "c" %}
    return {{T}}_from_{{real_of[S]}}(x.x);
{% elif kind == "f" and source_kind == "f" %}
    return {{"widen" if T == "float64" else "narrow"}}_float(x);
{% elif T == "float64" and "64" in S and not int64 %}
    return f64(bitcast<{{source_kind}}64>(x));
{% elif kind == "f" and "64" in S and not int64 %}
    let magnitude = float_from_pair(abs_{{S}}(x));
    return select(magnitude, -magnitude, signbit_{{S}}(x));
{% elif (T, S) == ("float32", "uint32") %}
    // SwiftShader's own conversion rounds twice from 2^31.
    return f32(i32(x >> 16u)) * 65536.0 + f32(i32(x & 0xffffu));
{% elif kind == "f" %}
    return {{T}}(x);
{% elif source_kind == "f" and "64" in T %}
    // Negative values wrap into the unsigned types, as they do in NumPy.
    let magnitude = {{T}}_from_uint64({{"u64" if int64 or S == "float64" else "pair_from_float"}}(abs(x)));
    return select(magnitude, negative_{{T}}(magnitude), x < 0.0);
{% elif source_kind == "f" %}
    let magnitude = u32(abs(x));
    return from_bits_{{T}}(select(magnitude, 0u - magnitude, x < 0.0));
{% elif "64" in S %}
    return from_bits_{{T}}(to_bits_{{S}}(x){{"" if "64" in T else ".x"}});
{% elif "64" in T %}
    return from_bits_{{T}}(vec2u(bitcast<u32>(x), select(0u, ~0u, signbit_{{S}}(x))));
{% else %}
    return from_bits_{{T}}(bitcast<u32>(x));
{% endif %}
}
{% endfor %}
{% endfor %}

// The driver's conversions may flush float32 subnormals, so those go through their integer bits.
fn widen_float(x: f32) -> f64 {
    let magnitude = magnitude_bits_float32(x);
    let wide = where_float64(magnitude < 0x800000u, f64(magnitude) * {{2.0 ** -149}}lf, f64(x));
    return where_float64(signbit_float32(x), negative_float64(abs_float64(wide)), wide);
}
fn narrow_float(x: f64) -> f32 {
    let magnitude = abs_float64(x);
    // Adding 2^52 rounds to a whole number, and leaves that in the low word.
    let subnormal = bitcast<f32>(to_bits_float64(magnitude * {{2.0 ** 149}}lf + {{2.0 ** 52}}lf).x);
    let narrow = where_float32(less_float64(magnitude, {{2.0 ** -126}}lf), subnormal, f32(x));
    return where_float32(signbit_float64(x), negative_float32(abs_float32(narrow)), narrow);
}

// The dropped bits leave a sticky bit, so that the value is rounded only once.
fn float_from_pair(x: vec2u) -> f32 {
    let excess = firstLeadingBit(x.y) + 1u;
    let kept = shift_right_uint64(x, excess);
    let sticky = u32(any(shift_left_uint64(kept, excess) != x));
    return opaque_float32(float32_from_uint32(kept.x | sticky)) * bitcast<f32>((127u + excess) << 23u);
}
fn pair_from_float(x: f32) -> vec2u {
    let high = floor(x * {{2.0 ** -32}}f);
    return vec2u(u32(x - high * {{2.0 ** 32}}f), u32(high));
}
