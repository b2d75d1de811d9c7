// IEEE binary64 from 32-bit integers alone, as (low, high) words, rounded to nearest and ties to
// even. xgpu/_compiler/lowering calls these in place of the operators and builtins of `f64`.
// They have no loops, since lavapipe bounds the turns of a thread, and branch only for rare values.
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

// Sets the lowest bit if any 1 is shifted out. The count is below 64.
fn sticky_shift(x: vec2u, count: u32) -> vec2u {
    let far = count >= 32u;
    let near = count & 31u;
    let low = select(x.x, x.y, far);
    let high = select(x.y, 0u, far);
    let lost = select(0u, x.x, far) | ((low << 1u) << (near ^ 31u));
    return vec2u((low >> near) | ((high << 1u) << (near ^ 31u)) | min(lost, 1u), high >> near);
}
// The count is below 32.
fn short_shift_left(x: vec2u, count: u32) -> vec2u {
    return vec2u(x.x << count, (x.y << count) | ((x.x >> 1u) >> (count ^ 31u)));
}

// A magnitude is `digits` times 2^(exponent - 1075).
struct Binary64 { exponent: i32, digits: vec2u }
fn parts_binary64(x: vec2u) -> Binary64 {
    let exponent = biased_exponent(x);
    return Binary64(max(exponent, 1), vec2u(x.x, (x.y & 0xfffffu) | (u32(exponent != 0) << 20u)));
}
// Normalised so that bit 52 is the leading one, for a subnormal too.
fn normal_parts_binary64(x: vec2u) -> Binary64 {
    var parts = parts_binary64(x);
    if biased_exponent(x) == 0 {
        let lift = (leading_zeros(parts.digits) - 11u) & 63u;
        parts = Binary64(1 - i32(lift), shift_left_uint64(parts.digits, lift));
    }
    return parts;
}

// The float nearest to `digits` times 2^(exponent - 1075 - spare), where bit 52 + spare leads the
// digits. `marks` has the sign bit and any NaN bit to set in it. The exponent is below 4,000.
fn rounded_binary64(marks: u32, exponent: i32, digits: vec2u, spare: u32) -> vec2u {
    var placed = digits;
    if exponent < 1 { placed = sticky_shift(digits, u32(min(1 - exponent, 63))); }
    return packed_binary64(marks, max(exponent, 1), placed, spare);
}
// The same, once the digits of a subnormal are placed as if its exponent were 1.
fn packed_binary64(marks: u32, exponent: i32, placed: vec2u, spare: u32) -> vec2u {
    let kept = (placed.x >> spare) | (placed.y << (32u - spare));
    let low = kept + u32(((placed.x << (32u - spare)) | (kept & 1u)) > 0x80000000u);
    // The leading bit, and a carry out of it, add to the exponent.
    let high = (placed.y >> spare) + u32(exponent - 1) * 0x100000u + u32(low < kept);
    return vec2u(select(low, 0u, high >= 0x7ff00000u), min(high, 0x7ff00000u) | marks);
}

// `result`, unless the operands make it a zero, an infinity, or with both at once a NaN.
fn settled_binary64(result: vec2u, vanishes: bool, diverges: bool) -> vec2u {
    let high = select(0u, 0x7ff00000u, diverges) | select(0u, 0x80000u, vanishes & diverges);
    return select(result, vec2u(0u, high | sign_word(result)), vanishes | diverges);
}

// The digits of x with bit 61 leading, given its exponent, which for a subnormal is 1.
fn summand_digits(x: vec2u, exponent: i32) -> vec2u {
    return vec2u(x.x << 9u, ((x.y << 9u) | (x.x >> 23u)) - u32(exponent - 1) * 0x20000000u);
}

fn add_binary64(a: vec2u, b: vec2u) -> vec2u {
    let swap = less_uint64(abs_binary64(a), abs_binary64(b));
    let larger = select(a, b, swap);
    let smaller = select(b, a, swap);
    let big = max(biased_exponent(larger), 1);
    let small = max(biased_exponent(smaller), 1);
    let aligned = sticky_shift(summand_digits(smaller, small), u32(min(big - small, 63)));
    // For opposite signs, a - b is computed as ~(~a + b).
    let opposed = vec2u(bitcast<u32>(bitcast<i32>(a.y ^ b.y) >> 31u));
    var sum = add_uint64(summand_digits(larger, big) ^ opposed, aligned) ^ opposed;
    var room = u32(big);
    var marks = sign_word(larger);
    if (sum.y == 0u) | (big == 0x7ff) {
        let vanishes = (sum.x | sum.y) == 0u;
        let step = select(min(room, 31u), 0u, big == 0x7ff);
        sum = short_shift_left(sum, step);
        room = select(select(room - step, 0u, vanishes), 0x900u, big == 0x7ff);
        let invalid = isnan_binary64(larger) | (vanishes & (big == 0x7ff));
        marks = select(marks, sign_word(a & b), vanishes) | select(0u, 0x80000u, invalid);
    }
    let lift = min(30u - firstLeadingBit(sum.y), room);
    return packed_binary64(marks, i32(room - lift) + 1, short_shift_left(sum, lift), 10u);
}
fn subtract_binary64(a: vec2u, b: vec2u) -> vec2u { return add_binary64(a, negative_binary64(b)); }

// The digits of a normal number, 14 bits at a time, so that sums of their products fit a word.
fn factor_digits(x: vec2u) -> vec4u {
    let middle = (x.x >> 28u) | (x.y << 4u);
    return vec4u(x.x & 0x3fffu, (x.x >> 14u) & 0x3fffu, middle & 0x3fffu, ((x.y >> 10u) & 0x3ffu) | 0x400u);
}

fn multiply_binary64(a: vec2u, b: vec2u) -> vec2u {
    let of_a = biased_exponent(a);
    let of_b = biased_exponent(b);
    var first = a;
    var second = b;
    var exponent = of_a + of_b - 1023;
    var marks = sign_word(a ^ b);
    if max(u32(of_a - 1), u32(of_b - 1)) >= 0x7feu {
        // Only one subnormal is made normal: the product of two is zero whatever their digits.
        let swap = less_uint64(abs_binary64(a), abs_binary64(b));
        first = select(a, b, swap);
        let smaller = select(b, a, swap);
        let parts = normal_parts_binary64(smaller);
        second = parts.digits;
        let vanishes = iszero_binary64(smaller);
        let diverges = max(of_a, of_b) == 0x7ff;
        exponent = select(select(max(of_a, of_b) + parts.exponent - 1023, -99, vanishes), 0x900, diverges);
        marks |= select(0u, 0x80000u, isnan_binary64(first) | (vanishes & diverges));
    }
    let x = factor_digits(first);
    let y = factor_digits(second);
{% for column in range(6) %}
    let column{{column}} = {% for i in range(4) if 0 <= column - i < 4 %}x[{{i}}] * y[{{column - i}}] + {% endfor %}{{"(column%d >> 14u)" % (column - 1) if column else "0u"}};
{% endfor %}
    let high = x[3] * y[3] * 0x400u + (column5 >> 4u);
    let sticky = min((column0 | column1 | column2) << 18u, 1u);
    let low = (column3 & 0x3fffu) | ((column4 << 14u) & 0xfffc000u) | (column5 << 28u) | sticky;
    // The product has 105 or 106 bits.
    let carry = high >> 31u;
    return rounded_binary64(marks, exponent + i32(carry), vec2u(low, high), 10u + carry);
}

// It rounds twice, which WGSL allows of `fma`.
fn mad_binary64(a: vec2u, b: vec2u, c: vec2u) -> vec2u { return add_binary64(multiply_binary64(a, b), c); }
fn dot2_binary64(a: pairs2, b: pairs2) -> vec2u { return mad_binary64(a[1], b[1], multiply_binary64(a[0], b[0])); }
fn dot4_binary64(a: pairs4, b: pairs4) -> vec2u {
    return mad_binary64(a[3], b[3], mad_binary64(a[2], b[2], mad_binary64(a[1], b[1], multiply_binary64(a[0], b[0]))));
}

// Long division, 14 bits a step. Each digit is low by less than 2, and the remainder is exact.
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
        rounded_binary64(sign_word(a ^ b), exponent, digits | vec2u(sticky, 0u), 3u + carry),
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
    let digits = root | vec2u(u32((rest.x | rest.y) != 0u), 0u);
    let invalid = isnan_binary64(a) | (sign_word(a) != 0u);
    let result = packed_binary64(0u, (power >> 1u) + 1023, digits, 2u);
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

fn signed_binary64(sign: u32, magnitude: vec2u) -> vec2u {
    let lift = leading_zeros(magnitude) & 63u;
    let result = packed_binary64(sign, 1086 - i32(lift), shift_left_uint64(magnitude, lift), 11u);
    return settled_binary64(result, (magnitude.x | magnitude.y) == 0u, false);
}
fn binary64_from_uint64(x: vec2u) -> vec2u { return signed_binary64(0u, x); }
fn binary64_from_int64(x: vec2u) -> vec2u { return signed_binary64(sign_word(x), abs_int64(x)); }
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
