// Float64 as whole numbers modulo small coprime moduli, and back, for an adapter that has it in
// software: xgpu/_primitives/product/ozaki.py.
{% set moduli = [128, 127, 125, 123, 121, 119, 113, 109, 107, 103, 101, 97, 89, 83, 79, 73, 71, 67, 61, 59] %}
{% set all = namespace(product=1) %}
{% for modulus in moduli %}{% set all.product = all.product * modulus %}{% endfor %}
{% macro digits(number, first, count) -%}
vec{{count}}u({% for i in range(first, first + count) %}{{number // 65536 ** i % 65536}}u, {% endfor %})
{%- endmacro %}

fn modulus_at(index: i32) -> u32 {
    var word = 0u;
{% for four in moduli | batch(4) %}
    word = select(word, {{four[0] + 256 * (four[1] + 256 * (four[2] + 256 * four[3]))}}u, index >= {{4 * loop.index0}});
{% endfor %}
    return (word >> (u32(index & 3) * 8u)) & 0xffu;
}

// |x| is below 2^(binade - 1022). It is 2,047 for an infinity and a NaN.
fn binade_float64(x: float64) -> int32 { return normal_parts_binary64(to_bits_float64(x)).exponent; }

// |x| over 2^(top - 1022). Only a zero gives less than 2^-60, so no product of two underflows.
fn share_float64(top: int32, x: float64) -> float32 {
    let parts = normal_parts_binary64(to_bits_float64(x));
    let fraction = ((parts.digits.y << 3u) | (parts.digits.x >> 29u)) & 0x7fffffu;
    let bits = (u32(126 - clamp(top - parts.exponent, 0, 59)) << 23u) | fraction;
    return bitcast<f32>(select(bits, 0u, parts.digits.y == 0u));
}

// The whole number nearest to x times 2^(1082 - unit), as its residue nearest to zero.
fn residue_float64(index: int32, unit: int32, x: float64) -> float32 {
    let bits = to_bits_float64(x);
    let parts = parts_binary64(bits);
    // If a whole row or column is subnormal, the unit can be smaller than its last bit.
    let drop = unit - parts.exponent;
    let digits = shift_left_uint64(parts.digits, u32(8 - clamp(drop, -55, 0)));
    let halves = shift_right_uint64(digits, u32(clamp(drop, 0, 63)));
    let whole = shift_right_uint64(add_uint64(halves, vec2u(1u, 0u)), 1u);
    let modulus = modulus_at(index);
    let rest = (whole.y % modulus * ((0u - modulus) % modulus) + whole.x % modulus) % modulus;
    let centred = i32(rest) - select(0, i32(modulus), 2u * rest > modulus);
    return f32(select(centred, -centred, sign_word(bits) != 0u));
}

// For |x| up to 2^24.
fn residue_int32(index: int32, x: int32) -> int32 {
    let modulus = modulus_at(index);
    return i32((bitcast<u32>(x) + (modulus << 19u)) % modulus);
}

// 2^power times the number that has these residues and is within a quarter of the moduli's
// product of zero. It is found exactly, in digits of 16 bits, and rounded once.
fn from_residues_uint8(power: int32, {% for _ in moduli %}r{{loop.index0}}: uint8, {% endfor %}) -> float64 {
    var low = vec4u();
    var middle = vec4u();
    // The top digit of the sum, and the sum over the moduli's product, with 24 fractional bits.
    var high = vec2u(0u, 0x800000u);
    var term: u32;
{% for modulus in moduli %}
{% set others = all.product // modulus %}
    term = r{{loop.index0}} * {% for y in range(modulus) if y * others % modulus == 1 %}{{y}}{% endfor %}u % {{modulus}}u;
    low += term * {{digits(others, 0, 4)}};
    middle += term * {{digits(others, 4, 4)}};
    high += term * vec2u({{others // 2 ** 128}}u, {{2 ** 24 // modulus}}u);
{% endfor %}
    let turns = high.y >> 24u;
    low += turns * {{digits(2 ** 160 - all.product, 0, 4)}};
    middle += turns * {{digits(2 ** 160 - all.product, 4, 4)}};
    let last = high.x + turns * {{(2 ** 160 - all.product) // 2 ** 128}}u;
{% set names = ["low.x", "low.y", "low.z", "low.w", "middle.x", "middle.y", "middle.z", "middle.w", "last"] %}
{% for name in names %}
    let sum{{loop.index0}} = {{name}}{{" + (sum%d >> 16u)" % (loop.index0 - 1) if loop.index0 else ""}};
{% endfor %}
    let negative = bitcast<u32>(bitcast<i32>(sum8) >> 31u);
    var carry = negative & 1u;
{% for word in range(5) %}
    let word{{word}} = (({{"(sum%d & 0xffffu) | (sum%d << 16u)" % (2 * word, 2 * word + 1) if word < 4 else "sum8"}}) ^ negative) + carry;
    carry &= u32(word{{word}} == 0u);
{% endfor %}
    // The leading three words, and the rest.
    var words = vec4u(word4, word3, word2, word1 | word0);
    var place = 96;
{% for rest in ["word3, word2, word1, word0", "word2, word1, word0, 0u", "word1, word0, 0u, 0u", "word0, 0u, 0u, 0u"] %}
    place -= select(0, 32, words.x == 0u);
    words = select(words, vec4u({{rest}}), words.x == 0u);
{% endfor %}
    let lift = (31u - firstLeadingBit(words.x)) & 31u;
    let lower = short_shift_left(words.zy, lift);
    let digits = vec2u(lower.y | min(lower.x | words.w, 1u), short_shift_left(words.yx, lift).y);
    let exponent = min(power + place - i32(lift) + 1086, 0x900);
    let bits = rounded_binary64(negative & 0x80000000u, exponent, digits, 11u);
    return from_bits_float64(select(bits, vec2u(), words.x == 0u));
}
