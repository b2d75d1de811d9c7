// IEEE binary64 from 32-bit integers alone, as (low, high) words, rounded to nearest and ties to
// even. xgpu/_compiler/lowering calls these in place of the operators and builtins of `f64`.
// They have no loops, since lavapipe bounds the turns of a thread, and few branches.
{% if not int64 %}
alias pairs2 = array<vec2u, 2>;
alias pairs3 = array<vec2u, 3>;
alias pairs4 = int64x4;

fn sign_word(x: vec2u) -> u32 { return x.y & 0x80000000u; }
fn biased_exponent(x: vec2u) -> i32 { return i32((x.y >> 20u) & 0x7ffu); }
fn abs_binary64(x: vec2u) -> vec2u { return vec2u(x.x, x.y & 0x7fffffffu); }
fn negative_binary64(x: vec2u) -> vec2u { return vec2u(x.x, x.y ^ 0x80000000u); }
fn iszero_binary64(x: vec2u) -> bool { return ((x.y << 1u) | x.x) == 0u; }
fn isnan_binary64(x: vec2u) -> bool { return ((x.y & 0x7fffffffu) | u32(x.x != 0u)) > 0x7ff00000u; }
fn isfinite_binary64(x: vec2u) -> bool { return (x.y & 0x7ff00000u) != 0x7ff00000u; }

fn leading_zeros(x: vec2u) -> u32 {
    return select(31u, 63u, x.y == 0u) - firstLeadingBit(select(x.y, x.x, x.y == 0u));
}

// The bits that are shifted out leave the lowest one set. The count is below 64.
fn sticky_shift(x: vec2u, count: u32) -> vec2u {
    let kept = shift_right_uint64(x, count);
    return vec2u(kept.x | u32(any(shift_left_uint64(kept, count) != x)), kept.y);
}

// A magnitude is `digits` times 2^(exponent - 1075).
struct Binary64 { exponent: i32, digits: vec2u }
fn parts_binary64(x: vec2u) -> Binary64 {
    let exponent = biased_exponent(x);
    return Binary64(max(exponent, 1), vec2u(x.x, (x.y & 0xfffffu) | (u32(exponent != 0) << 20u)));
}
// With bit 52 leading, for a subnormal too.
fn normal_parts_binary64(x: vec2u) -> Binary64 {
    let parts = parts_binary64(x);
    let lift = (leading_zeros(parts.digits) - 11u) & 63u;
    return Binary64(parts.exponent - i32(lift), shift_left_uint64(parts.digits, lift));
}

// The float nearest to `digits` times 2^(exponent - 1085), where bit 62 leads the digits.
fn rounded_binary64(sign: u32, exponent: i32, digits: vec2u) -> vec2u {
    return packed_binary64(sign, exponent, sticky_shift(digits, u32(clamp(1 - exponent, 0, 63))));
}
// The same, once the digits of a subnormal are placed as if its exponent were 1.
fn packed_binary64(sign: u32, exponent: i32, placed: vec2u) -> vec2u {
    let sum = add_uint64(placed, vec2u(0x1ffu + ((placed.x >> 10u) & 1u), 0u));
    // The leading bit, and a carry out of it, add to the exponent.
    let high = (sum.y >> 10u) + (u32(clamp(exponent - 1, 0, 0x7fe)) << 20u);
    let low = (sum.x >> 10u) | (sum.y << 22u);
    return vec2u(select(low, 0u, high >= 0x7ff00000u), min(high, 0x7ff00000u) | sign);
}

// `result`, unless the operands make it a zero, an infinity, or with both at once a NaN.
fn settled_binary64(result: vec2u, vanishes: bool, diverges: bool) -> vec2u {
    let high = select(0u, 0x7ff00000u, diverges) | select(0u, 0x80000u, vanishes & diverges);
    return select(result, vec2u(0u, high | sign_word(result)), vanishes | diverges);
}

fn add_binary64(a: vec2u, b: vec2u) -> vec2u {
    let swap = less_uint64(abs_binary64(a), abs_binary64(b));
    let larger = select(a, b, swap);
    let smaller = select(b, a, swap);
    let big = parts_binary64(larger);
    let small = parts_binary64(smaller);
    let gap = u32(min(big.exponent - small.exponent, 63));
    let aligned = sticky_shift(shift_left_uint64(small.digits, 9u), gap);
    let opposed = sign_word(a) != sign_word(b);
    let signed = select(aligned, negative_uint64(aligned), opposed);
    let sum = add_uint64(shift_left_uint64(big.digits, 9u), signed);
    let lift = min(leading_zeros(sum) - 1u, u32(big.exponent)) & 63u;
    let exponent = big.exponent + 1 - i32(lift);
    let result = packed_binary64(sign_word(larger), exponent, shift_left_uint64(sum, lift));
    let finite = select(result, vec2u(0u, sign_word(a) & sign_word(b)), (sum.x | sum.y) == 0u);
    let invalid = isnan_binary64(larger) | (opposed & !isfinite_binary64(smaller));
    return select(larger | vec2u(0u, u32(invalid) << 19u), finite, isfinite_binary64(larger));
}
fn subtract_binary64(a: vec2u, b: vec2u) -> vec2u { return add_binary64(a, negative_binary64(b)); }

fn multiply_binary64(a: vec2u, b: vec2u) -> vec2u {
    let x = normal_parts_binary64(a);
    let y = normal_parts_binary64(b);
    let lowest = wide_product(x.digits.x, y.digits.x);
    let crossed = add_uint64(wide_product(x.digits.x, y.digits.y), wide_product(x.digits.y, y.digits.x));
    let middle = add_uint64(crossed, vec2u(lowest.y, 0u));
    let top = add_uint64(wide_product(x.digits.y, y.digits.y), vec2u(middle.y, 0u));
    // The product has 105 or 106 bits.
    let carry = top.y >> 9u;
    let lift = 22u - carry;
    let sticky = u32(((middle.x << lift) | lowest.x) != 0u);
    let digits = shift_left_uint64(top, lift) | vec2u((middle.x >> (32u - lift)) | sticky, 0u);
    let exponent = x.exponent + y.exponent - 1023 + i32(carry);
    let invalid = isnan_binary64(a) | isnan_binary64(b);
    return settled_binary64(
        rounded_binary64(sign_word(a ^ b), exponent, digits),
        iszero_binary64(a) | iszero_binary64(b) | invalid,
        !isfinite_binary64(a) | !isfinite_binary64(b),
    );
}

// It rounds twice, which WGSL allows of `fma`.
fn mad_binary64(a: vec2u, b: vec2u, c: vec2u) -> vec2u { return add_binary64(multiply_binary64(a, b), c); }
fn dot2_binary64(a: pairs2, b: pairs2) -> vec2u { return mad_binary64(a[1], b[1], multiply_binary64(a[0], b[0])); }
fn dot4_binary64(a: pairs4, b: pairs4) -> vec2u {
    return mad_binary64(a[3], b[3], mad_binary64(a[2], b[2], mad_binary64(a[1], b[1], multiply_binary64(a[0], b[0]))));
}

// Long division, 14 bits a step. Each guess is short by less than 2, and the rest stays exact.
fn quotient_binary64(a: vec2u, b: vec2u) -> vec2u {
    let x = normal_parts_binary64(a);
    let y = normal_parts_binary64(b);
    let leading = (unmasked_u32(y.digits.y) >> 4u) + 1u;
    var rest = x.digits;
    var digits = vec2u();
    var guess: vec2u;
{% for _ in range(4) %}
    guess = vec2u(shift_right_uint64(rest, 22u).x / leading, 0u);
    rest = subtract_uint64(shift_left_uint64(rest, 14u), multiply_uint64(guess, y.digits));
    digits = add_uint64(shift_left_uint64(digits, 14u), guess);
{% endfor %}
    let short = !less_uint64(rest, y.digits);
    digits = add_uint64(digits, vec2u(u32(short), 0u));
    let sticky = u32(any(rest != select(vec2u(), y.digits, short)));
    let carry = digits.y >> 24u;
    let exponent = x.exponent - y.exponent + 1022 + i32(carry);
    let invalid = isnan_binary64(a) | isnan_binary64(b);
    return settled_binary64(
        rounded_binary64(sign_word(a ^ b), exponent, shift_left_uint64(digits, 7u - carry) | vec2u(sticky, 0u)),
        iszero_binary64(a) | !isfinite_binary64(b) | invalid,
        iszero_binary64(b) | !isfinite_binary64(a) | invalid,
    );
}

// Newton's method gives 16 bits, and three steps like those of division 13 more each.
fn sqrt_binary64(a: vec2u) -> vec2u {
    let x = normal_parts_binary64(a);
    let power = x.exponent - 1023;
    let square = shift_left_uint64(x.digits, u32(power & 1));
    let top = shift_right_uint64(square, 22u).x;
    var first = top / 98304u + 24576u;
    first = (first + top / first) >> 1u;
    first = ((first + top / first) >> 1u) - 1u;
    let bound = max(first + 2u, 1u);
    let excess = shift_right_uint64(square, 10u).x - ((first * first) << 12u);
    var root = vec2u((first << 13u) + excess / bound, 0u);
    var rest: vec2u;
{% for scale, drop in [(4, 1), (30, 14)] %}
    rest = subtract_uint64(shift_left_uint64(square, {{scale}}u), multiply_uint64(root, root));
    root = add_uint64(shift_left_uint64(root, 13u), vec2u(shift_right_uint64(rest, {{drop}}u).x / bound, 0u));
{% endfor %}
    rest = subtract_uint64(shift_left_uint64(square, 56u), multiply_uint64(root, root));
{% for n in range(2) %}
    let step{{n}} = shift_left_uint64(root, 1u) | vec2u(1u, 0u);
    let short{{n}} = !less_uint64(rest, step{{n}});
    rest = select(rest, subtract_uint64(rest, step{{n}}), short{{n}});
    root = add_uint64(root, vec2u(u32(short{{n}}), 0u));
{% endfor %}
    let digits = shift_left_uint64(root, 8u) | vec2u(u32((rest.x | rest.y) != 0u), 0u);
    let invalid = isnan_binary64(a) | (sign_word(a) != 0u);
    let result = rounded_binary64(0u, (power >> 1u) + 1023, digits);
    return select(settled_binary64(result, invalid, invalid | !isfinite_binary64(a)), a, iszero_binary64(a));
}
fn inverseSqrt_binary64(x: vec2u) -> vec2u { return quotient_binary64(vec2u(0u, 0x3ff00000u), sqrt_binary64(x)); }

// An integer that orders as x does; both zeros give 0.
fn rank_binary64(x: vec2u) -> vec2u {
    return select(x, negative_int64(abs_binary64(x)), sign_word(x) != 0u);
}
{% for name in ["equal", "less", "less_equal", "greater", "greater_equal"] %}
fn {{name}}_binary64(a: vec2u, b: vec2u) -> bool {
    return {{name}}_int64(rank_binary64(a), rank_binary64(b)) & !isnan_binary64(a) & !isnan_binary64(b);
}
{% endfor %}
fn not_equal_binary64(a: vec2u, b: vec2u) -> bool { return !equal_binary64(a, b); }
// Like a GPU's own, these pass over a NaN.
fn minimum_binary64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less_binary64(b, a) | isnan_binary64(a)); }
fn maximum_binary64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less_binary64(a, b) | isnan_binary64(a)); }
{% for T in ["binary64", "int64", "uint64"] %}
fn clamp_{{T}}(x: vec2u, low: vec2u, high: vec2u) -> vec2u { return minimum_{{T}}(maximum_{{T}}(x, low), high); }
{% endfor %}
fn sign_binary64(x: vec2u) -> vec2u { return vec2u(0u, select(sign_word(x) | 0x3ff00000u, 0u, iszero_binary64(x))); }

// The whole number next to x, towards zero or away from it; or with `nearest`, the nearest.
fn whole_binary64(x: vec2u, away: bool, nearest: bool) -> vec2u {
    let exponent = biased_exponent(x);
    let unit = shift_left_uint64(vec2u(1u, 0u), u32(clamp(1075 - exponent, 0, 52)));
    let fraction = subtract_uint64(unit, vec2u(1u, 0u));
    let odd = any((x & unit) != vec2u()) & (exponent < 1075);
    let half = add_uint64(shift_right_uint64(fraction, 1u), vec2u(u32(odd), 0u));
    let large = add_uint64(x, select(select(vec2u(), fraction, away), half, nearest)) & ~fraction;
    let rises = less_uint64(vec2u(0u, select(0u, 0x3fe00000u, nearest)), abs_binary64(x)) & (away | nearest);
    return select(large, vec2u(0u, sign_word(x) | select(0u, 0x3ff00000u, rises)), exponent < 1023);
}
fn trunc_binary64(x: vec2u) -> vec2u { return whole_binary64(x, false, false); }
fn round_binary64(x: vec2u) -> vec2u { return whole_binary64(x, false, true); }
fn floor_binary64(x: vec2u) -> vec2u { return whole_binary64(x, sign_word(x) != 0u, false); }
fn ceil_binary64(x: vec2u) -> vec2u { return whole_binary64(x, sign_word(x) == 0u, false); }

// `magnitude` times 2^power.
fn scaled_binary64(sign: u32, magnitude: vec2u, power: i32) -> vec2u {
    let lift = leading_zeros(magnitude) & 63u;
    let digits = sticky_shift(shift_left_uint64(magnitude, lift), 1u);
    let result = rounded_binary64(sign, 1086 + power - i32(lift), digits);
    return settled_binary64(result, (magnitude.x | magnitude.y) == 0u, false);
}
fn binary64_from_uint64(x: vec2u) -> vec2u { return scaled_binary64(0u, x, 0); }
fn binary64_from_int64(x: vec2u) -> vec2u { return scaled_binary64(sign_word(x), abs_int64(x), 0); }
fn binary64_from_uint32(x: u32) -> vec2u { return binary64_from_uint64(vec2u(x, 0u)); }
fn binary64_from_int32(x: i32) -> vec2u { return binary64_from_int64(int64_from_int32(x)); }
fn binary64_from_bool(x: bool) -> vec2u { return vec2u(0u, select(0u, 0x3ff00000u, x)); }
fn binary64_from_float32(x: f32) -> vec2u {
    let bits = unmasked_u32(bitcast<u32>(x));
    let sign = bits & 0x80000000u;
    let exponent = i32((bits >> 23u) & 0xffu);
    let fraction = bits & 0x7fffffu;
    let digits = fraction | (u32(exponent != 0) << 23u);
    let lift = (31u - firstLeadingBit(digits)) & 31u;
    let lifted = (digits << lift) << 1u;
    let biased = select(u32(max(exponent, 1) + 904) - lift, 0x7ffu, exponent == 0xff);
    let high = (biased << 20u) | (unmasked_u32(lifted) >> 12u);
    return vec2u(lifted << 20u, select(high, 0u, digits == 0u) | sign);
}

fn float32_from_binary64(x: vec2u) -> f32 {
    let parts = parts_binary64(x);
    let exponent = parts.exponent - 896;
    // Two bits below the last are kept.
    let digits = sticky_shift(parts.digits, u32(27 + clamp(1 - exponent, 0, 36))).x;
    let bits = ((digits + 1u + ((digits >> 2u) & 1u)) >> 2u) + (u32(clamp(exponent - 1, 0, 0xfe)) << 23u);
    let quiet = select(0u, 0x400000u, isnan_binary64(x));
    return bitcast<f32>(min(bits, 0x7f800000u) | quiet | sign_word(x) | hidden_zero);
}

// Conversions to integers truncate, and stop at the ends of the range.
fn truncated_magnitude(x: vec2u, most: vec2u) -> vec2u {
    let parts = parts_binary64(x);
    let power = parts.exponent - 1023;
    let whole = shift_right_uint64(shift_left_uint64(parts.digits, 11u), u32(63 - power) & 63u);
    return select(select(minimum_uint64(whole, most), most, power > 63), vec2u(), power < 0);
}
fn uint64_from_binary64(x: vec2u) -> vec2u { return truncated_magnitude(x, select(~vec2u(), vec2u(), sign_word(x) != 0u)); }
fn uint32_from_binary64(x: vec2u) -> u32 { return truncated_magnitude(x, vec2u(select(~0u, 0u, sign_word(x) != 0u), 0u)).x; }
fn int64_from_binary64(x: vec2u) -> vec2u {
    let negative = sign_word(x) != 0u;
    let magnitude = truncated_magnitude(x, select(vec2u(~0u, 0x7fffffffu), vec2u(0u, 0x80000000u), negative));
    return select(magnitude, negative_int64(magnitude), negative);
}
fn int32_from_binary64(x: vec2u) -> i32 {
    let negative = sign_word(x) != 0u;
    let magnitude = truncated_magnitude(x, vec2u(0x7fffffffu + u32(negative), 0u)).x;
    return bitcast<i32>(select(magnitude, 0u - magnitude, negative));
}
{% endif %}
