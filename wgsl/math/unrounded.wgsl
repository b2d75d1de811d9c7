// Differences, squares and sums of software float64 that are cut off at 60 bits and never rounded.
// That takes half the instructions, and is enough for a variance.
// Such a number travels as a complex128, the one dtype that is wide enough.
{% set BIAS = 2400 %}
{% set INVALID = 16384 %}

// digits * 2^(exponent - {{BIAS}}), with digits in [-2^62, 2^62). An exponent near {{INVALID}} is NaN.
struct Unrounded_parts { digits: int64, exponent: u32 }

fn unrounded_parts(z: complex128) -> Unrounded_parts {
    return Unrounded_parts(to_bits_float64(z.x), to_bits_float64(z.y).x);
}
fn unrounded_from(digits: int64, exponent: u32) -> complex128 {
    return complex128(from_bits_float64(digits), from_bits_float64(vec2u(exponent, 0u)));
}
fn sign_fill(x: vec2u) -> vec2u { return vec2u(bitcast<u32>(bitcast<i32>(x.y) >> 31u)); }

// Bit 60 leads the digits of a normal number.
fn unrounded_of(x: vec2u) -> Unrounded_parts {
    let exponent = u32(max(biased_exponent(x), 1));
    let size = vec2u(x.x << 8u, ((x.y << 8u) | (x.x >> 24u)) - (exponent - 1u) * 0x10000000u);
    let digits = subtract_int64(size ^ sign_fill(x), sign_fill(x));
    return Unrounded_parts(digits, select(exponent + {{BIAS - 1083}}u, {{INVALID}}u, exponent == 0x7ffu));
}
fn unrounded_digits_at(x: Unrounded_parts, exponent: u32) -> int64 {
    return shift_right_int64(x.digits, min(exponent - x.exponent, 63u));
}

fn unrounded_subtract_float64(a: float64, b: float64) -> complex128 {
    let x = unrounded_of(to_bits_float64(a));
    let y = unrounded_of(to_bits_float64(b));
    let exponent = max(x.exponent, y.exponent);
    let gap = subtract_int64(unrounded_digits_at(x, exponent), unrounded_digits_at(y, exponent));
    let lift = leading_zeros(gap ^ sign_fill(gap)) - 2u;
    let vanishes = ((gap.x | gap.y) == 0u) & (exponent < {{INVALID}}u);
    return unrounded_from(shift_left_int64(gap, lift), select(exponent - lift, 0u, vanishes));
}

// Of a difference, whose digits are normalised. They are taken 15 bits at a time.
fn unrounded_square_complex128(z: complex128) -> complex128 {
    let x = unrounded_parts(z);
    let size = x.digits ^ sign_fill(x.digits);
    let d = vec4u((size.x >> 2u) & 0x7fffu, size.x >> 17u, size.y & 0x7fffu, size.y >> 15u);
    let twice = d * 2u;
    let column2 = twice[0] * d[2] + d[1] * d[1];
    let column3 = twice[0] * d[3] + twice[1] * d[2] + (column2 >> 15u);
    let column4 = twice[1] * d[3] + d[2] * d[2] + (column3 >> 15u);
    let column5 = twice[2] * d[3] + (column4 >> 15u);
    let column6 = d[3] * d[3] + (column5 >> 15u);
    let low = (column4 & 0x7fffu) | ((column5 << 15u) & 0x3fff8000u) | (column6 << 30u);
    return unrounded_from(vec2u(low, column6 >> 2u), max(2u * x.exponent, {{BIAS - 64}}u) - {{BIAS - 64}}u);
}

// The exponent at which the digits leave room for a carry.
fn unrounded_room(x: Unrounded_parts) -> u32 {
    return x.exponent + (((x.digits.y ^ (x.digits.y << 1u)) >> 30u) & 1u);
}

fn unrounded_add_complex128(a: complex128, b: complex128) -> complex128 {
    let x = unrounded_parts(a);
    let y = unrounded_parts(b);
    let exponent = max(unrounded_room(x), unrounded_room(y));
    return unrounded_from(add_int64(unrounded_digits_at(x, exponent), unrounded_digits_at(y, exponent)), exponent);
}

fn rounded_complex128(z: complex128) -> float64 {
    let x = unrounded_parts(z);
    let size = abs_int64(x.digits);
    let lift = leading_zeros(size) & 63u;
    let exponent = min(i32(x.exponent) - i32(lift) - {{BIAS - 1086}}, 0x900);
    let bits = rounded_binary64(sign_word(x.digits), exponent, shift_left_uint64(size, lift), 11u);
    let invalid = x.exponent > {{INVALID // 2}}u;
    return from_bits_float64(settled_binary64(bits, invalid | ((size.x | size.y) == 0u), invalid));
}
