// Multiples of 2^-60 from -1 to 1, for the polynomials of software float64. Each is four digits of
// 15 bits, the leading one first and signed. A value out of range gives an arbitrary finite result.
{% if not int64 %}

// Every digit is signed here, and so half as large, which keeps a sum of their products in a word.
fn fixed_from_binary64(x: vec2u) -> vec4i {
    let whole = int64_from_binary64(vec2u(x.x, x.y + (60u << 20u)));
    let biased = add_uint64(whole, vec2u(0x20004000u, 0x1000u));
    let low = vec3u((biased.x >> 30u) | (biased.y << 2u), biased.x >> 15u, biased.x) & vec3u(0x7fffu);
    return vec4i(bitcast<i32>(biased.y) >> 13u, vec3i(low) - 0x4000);
}

// sum * x + addend, to within 2^-58. The sum is below 0.75, and x is from `fixed_from_binary64`.
fn mad_fixed(sum: vec4i, x: vec4i, addend: vec4i) -> vec4i {
    let beyond = ((sum.x * x.w + sum.y * x.z) >> 15u) + ((sum.z * x.y + sum.w * x.x) >> 15u);
    let fourth = sum.x * x.z + sum.y * x.y + sum.z * x.x + addend.w + beyond;
    let third = sum.x * x.y + sum.y * x.x + addend.z + (fourth >> 15u);
    let second = sum.x * x.x + addend.y + (third >> 15u);
    return vec4i(addend.x + (second >> 15u), second & 0x7fff, third & 0x7fff, fourth & 0x7fff);
}

fn binary64_from_fixed(x: vec4i) -> vec2u {
    let digits = bitcast<vec4u>(x);
    let low = digits.w | (digits.z << 15u) | (digits.y << 30u);
    let whole = binary64_from_int64(vec2u(low, (digits.y >> 2u) | (digits.x << 13u)));
    return vec2u(whole.x, whole.y - select(60u << 20u, 0u, whole.y == 0u));
}
{% endif %}
