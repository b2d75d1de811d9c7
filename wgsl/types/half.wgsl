// float16, held as its 16 bits. It has no arithmetic: expressions widen it to float32, and round
// each result. WGSL's own conversions may round either way and lose subnormals, infinities and NaN,
// so these work on the bits.
{% set REBIAS = "%du" % (112 * 2 ** 23) %}
{% set LEAST_NORMAL = "%du" % (113 * 2 ** 23) %}
alias float16 = u32;
alias float16x4 = vec4u;

fn from_bits_float16(bits: u32) -> float16 { return bits & 0xffffu; }
fn to_bits_float16(x: float16) -> u32 { return x; }
fn opaque_float16(x: float16) -> float16 { return x; }
fn where_float16(condition: bool, a: float16, b: float16) -> float16 { return select(b, a, condition); }
fn lowest_float16() -> float16 { return 0xfc00u; }
fn highest_float16() -> float16 { return 0x7c00u; }

fn float32_from_float16(x: float16) -> float32 {
    // The shift of a signed word leaves the sign where it is.
    var bits = (bitcast<u32>(bitcast<i32>(x << 16u) >> 3u) & 0x8fffe000u) + {{REBIAS}};
    // The exponent is all zeros or all ones.
    if ((x + 0x400u) & 0x7800u) == 0u {
        let small = bitcast<u32>(f32(x & 0x3ffu) * {{2.0 ** -24}}f) | (bits & 0x80000000u);
        bits = select(bits + {{REBIAS}}, small | hidden_zero, (x & 0x400u) == 0u);
    }
    return bitcast<f32>(bits);
}

// `x >> count`, to the nearest; a tie goes to the even one.
fn shift_to_nearest(x: u32, count: u32) -> u32 {
    return (x + (1u << (count - 1u)) - 1u + ((x >> count) & 1u)) >> count;
}

fn float16_from_bits_of_float32(bits: u32) -> float16 {
    let magnitude = bits & 0x7fffffffu;
    // A carry out of the fraction raises the exponent, and from the largest gives infinity.
    var rounded = shift_to_nearest(magnitude - {{REBIAS}}, 13u);
    if magnitude - {{LEAST_NORMAL}} >= {{30 * 2 ** 23}}u {
        let fraction = bits & 0x7fffffu;
        let small = shift_to_nearest(fraction | 0x800000u, 126u - clamp(magnitude >> 23u, 101u, 112u));
        let large = 0x7c00u | select(0u, max(fraction >> 13u, 1u), magnitude > 0x7f800000u);
        rounded = select(large, small, magnitude < {{LEAST_NORMAL}});
    }
    return rounded | ((bits >> 16u) & 0x8000u);
}
fn float16_from_float32(x: float32) -> float16 { return float16_from_bits_of_float32(bitcast<u32>(x)); }

// Rounding to float32 first could make a tie, so the bits that it lacks leave a sticky bit.
fn float16_from_float64(x: float64) -> float16 {
    let words = to_bits_float64(x);
    let exponent = (words.y >> 20u) & 0x7ffu;
    let narrow = select(clamp(exponent, 896u, 1150u) - 896u, 255u, exponent == 0x7ffu);
    let fraction = ((words.y & 0xfffffu) << 3u) | min(words.x, 1u);
    return float16_from_bits_of_float32((words.y & 0x80000000u) | (narrow << 23u) | fraction);
}
fn float16_from_complex128(z: complex128) -> float16 { return float16_from_float64(real_complex128(z)); }

// float32 holds every float16, and every integer that does not overflow one.
{% for T, _ in dtypes if T != "float32" %}
fn {{T}}_from_float16(x: float16) -> {{T}} { return {{T}}_from_float32(float32_from_float16(x)); }
{% if T not in ["float64", "complex128"] %}
fn float16_from_{{T}}(x: {{T}}) -> float16 { return float16_from_float32(float32_from_{{T}}(x)); }
{% endif %}
{% endfor %}

fn isnan_float16(x: float16) -> bool { return (x & 0x7fffu) > 0x7c00u; }
// An integer that orders as x does; both zeros give 0.
fn rank_float16(x: float16) -> i32 {
    let magnitude = i32(x & 0x7fffu);
    return select(magnitude, 0 - magnitude, x >= 0x8000u);
}
{% for name, symbol in [("equal", "=="), ("less", "<"), ("greater", ">")] %}
fn {{name}}_float16(a: float16, b: float16) -> bool {
    return (rank_float16(a) {{symbol}} rank_float16(b)) & !isnan_float16(a) & !isnan_float16(b);
}
{% endfor %}

fn nextafter_float16(a: float16, b: float16) -> float16 {
    let outwards = (rank_float16(a) < rank_float16(b)) != (a >= 0x8000u);
    var next = select(a - 1u, a + 1u, outwards);
    next = select(next, (b & 0x8000u) | 1u, rank_float16(a) == 0);
    next = select(next, a, rank_float16(a) == rank_float16(b));
    return select(next, 0x7e00u, isnan_float16(a) | isnan_float16(b));
}

// In this dtype alone, NumPy's step is towards positive infinity.
fn spacing_float16(x: float16) -> float16 {
    let next = float32_from_float16(nextafter_float16(x, highest_float16()));
    let step = float16_from_float32(next - float32_from_float16(x));
    return select(step, 0x7e00u, (x & 0x7c00u) == 0x7c00u);
}

fn axpy_float16(a: float16, x: float16, y: float16) -> float16 {
    let product = float16_from_float32(float32_from_float16(a) * float32_from_float16(x));
    return float16_from_float32(float32_from_float16(product) + float32_from_float16(y));
}
