// float16, held as its 16 bits. It has no arithmetic: expressions widen it to float32, and round
// each result. WGSL's own conversions may round either way and lose subnormals, infinities and NaN,
// so these work on the bits.
{% set REBIAS = "%du" % (112 * 2 ** 23) %}
{% set LEAST_NORMAL = "%du" % (113 * 2 ** 23) %}
{% set OVERFLOW = "%du" % (143 * 2 ** 23) %}
alias float16 = u32;
alias float16x4 = vec4u;

fn from_bits_float16(bits: u32) -> float16 { return bits & 0xffffu; }
fn to_bits_float16(x: float16) -> u32 { return x; }
fn opaque_float16(x: float16) -> float16 { return x; }
fn where_float16(condition: bool, a: float16, b: float16) -> float16 { return select(b, a, condition); }
fn lowest_float16() -> float16 { return 0xfc00u; }
fn highest_float16() -> float16 { return 0x7c00u; }

fn float32_from_float16(x: float16) -> float32 {
    let bits = (x & 0x7fffu) * 0x2000u + {{REBIAS}};
    // `bits` treats every input as normal. The fma corrects a subnormal, and is smaller only for one.
    let finite = min(bitcast<f32>(bits), fma(bitcast<f32>(bits), 2.0, -{{2.0 ** -14}}f));
    let magnitude = select(bitcast<u32>(finite), bits + {{REBIAS}}, bits >= {{OVERFLOW}});
    return bitcast<f32>(magnitude | ((x << 16u) & 0x80000000u){{"" if int64 else " | hidden_zero"}});
}

fn float16_from_bits_of_float32(bits: u32) -> float16 {
    let magnitude = bits & 0x7fffffffu;
    let held = min(magnitude, {{OVERFLOW}});
    let power = max(held & 0x7f800000u, {{LEAST_NORMAL}});
    // Adding 2^13 times its power of two rounds it to eleven bits, and leaves those in the sum's
    // lowest. Their carry raises the exponent, and from the largest gives infinity.
    let sum = bitcast<u32>(fma(bitcast<f32>(power), 8192.0, bitcast<f32>(held)));
    var rounded = (sum + (power >> 13u) - {{113 * 2 ** 10}}u) & 0x7fffu;
    if magnitude > 0x7f800000u { rounded = max(magnitude >> 13u, 0x3fc01u) & 0x7fffu; }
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
    next = select(next, b, rank_float16(a) == rank_float16(b));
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
