// An element's key: an unsigned integer, least significant word first, that orders as NumPy sorts.
// Both zeros have one key, and NaN has the greatest. `p.flip` is all ones for descending order.
{% set R = {"complex64": "float32", "complex128": "float64"}.get(T, T) %}
alias Key = {{{1: "uint32", 2: "vec2u", 4: "vec4u"}[words]}};

{% if R == "float32" %}
fn real_key(x: float32) -> u32 {
    return select(bitcast<u32>(rank_float32(x)) ^ 0x80000000u ^ p.flip, ~0u, isnan_float32(x));
}
{% elif R == "float16" %}
fn real_key(x: float16) -> u32 {
    return select(u32(rank_float16(x) + 0x8000) ^ p.flip, ~0u, isnan_float16(x));
}
{% elif R == "float64" %}
fn real_key(x: float64) -> vec2u {
    let ordered = to_bits_int64(rank_float64(x)) ^ vec2u(0u, 0x80000000u) ^ vec2u(p.flip);
    return select(ordered, vec2u(~0u), isnan_float64(x));
}
{% endif %}

fn key_of(x: {{T}}) -> Key {
{% if R != T %}
    // After all the numbers come a + NaN j, NaN + b j and NaN + NaN j, each ordered by its number.
    let kind = 2u * u32(isnan_{{R}}(x.x)) + u32(isnan_{{R}}(x.y));
    let last = {{"~3u + kind" if words == 2 else "vec2u(kind, ~0u)"}};
    let real = real_key(x.x);
    return Key(select(real_key(x.y), real, kind == 1u), select(real, last, kind != 0u));
{% elif T.startswith("float") %}
    return real_key(x);
{% elif T.startswith("int") %}
    return to_bits_{{T}}(x) ^ to_bits_{{T}}(lowest_{{T}}()) ^ Key(p.flip);
{% else %}
    return to_bits_{{T}}(x) ^ Key(p.flip);
{% endif %}
}

fn precedes(a: Key, b: Key) -> bool {
{% if words == 1 %}
    return a < b;
{% else %}
    var less = a[0] < b[0];
{% for word in range(1, words) %}
    less = select(a[{{word}}] < b[{{word}}], less, a[{{word}}] == b[{{word}}]);
{% endfor %}
    return less;
{% endif %}
}
