// Exact sums. A bin's total is an integer of `digits` signed words, the least first, whose unit for
// floats is the least subnormal. Integer additions commute, so their order changes nothing.
// Terms come as their bits, `W`. The kernel supplies `add_digit`, which gives a word's old value.
{% set pieces = (2 if W == "uint64" else 1) + (1 if fraction_bits else 0) %}
{% set top = "bits.y" if W == "uint64" else "bits" %}
{% set top_fraction = fraction_bits % 32 %}

// The carry when `digit` is added to a signed word: -1, 0 or 1. With signed words a carry seldom
// spreads, even when the total changes its sign.
fn carry_of(old: u32, digit: u32) -> u32 {
    let sum = old + digit;
    let overflows = ((old ^ sum) & (digit ^ sum)) >= 0x80000000u;
    return select(0u, bitcast<u32>(bitcast<i32>(digit) >> 31u) | 1u, overflows);
}

fn add_carrying(place: Place, first: u32, given: u32) {
    var digit = given;
    for (var word = first; digit != 0u && word < {{digits}}u; word++) {
        digit = carry_of(add_digit(place, word, digit), digit);
    }
}

// Adds an integer in two's complement, from the word `first`.
fn add_pieces(place: Place, first: u32, pieces: array<u32, {{pieces}}>) {
    var carry = 0u;
{% for piece in range(pieces - 1) %}
    let digit{{piece}} = pieces[{{piece}}] + carry;
    carry = carry_of(pieces[{{piece}}], carry) + (pieces[{{piece}}] >> 31u);
    if digit{{piece}} != 0u { carry += carry_of(add_digit(place, first + {{piece}}u, digit{{piece}}), digit{{piece}}); }
{% endfor %}
    add_carrying(place, first + {{pieces - 1}}u, pieces[{{pieces - 1}}] + carry);
}

{% if fraction_bits %}
// The word after a bin's digits has flags for the terms that digits cannot hold. NaN counts as both
// infinities.
const positive_infinity = 1u;
const negative_infinity = 2u;
const not_negative_zero = 4u;
const largest_field = {{2 ** (31 - top_fraction) - 1}}u;

fn notes_of(bin: u32) -> u32 { return sums_load({{digits}}u * p.bins + bin); }
fn note(bin: u32, what: u32) {
    if (notes_of(bin) & what) != what { sums_atomic_or({{digits}}u * p.bins + bin, what); }
}

fn field_of(bits: {{"vec2u" if W == "uint64" else "u32"}}) -> u32 { return ({{top}} << 1u) >> {{top_fraction + 1}}u; }
fn is_negative_zero(term: {{W}}) -> bool {
    let bits = to_bits_{{W}}(term);
    return ({{top}} ^ 0x80000000u) == {{"0u && bits.x == 0u" if W == "uint64" else "hidden_zero"}};
}

fn add_term(place: Place, term: {{W}}) {
    let bits = to_bits_{{W}}(term);
    let field = field_of(bits);
    let fraction = {{top}} & {{2 ** top_fraction - 1}}u;
    let negative = {{top}} >= 0x80000000u;
    if field == largest_field {
        let infinity = select(positive_infinity, negative_infinity, negative);
        let is_nan = (fraction{{" | bits.x" if W == "uint64"}}) != 0u;
        note(place.bin, select(infinity, positive_infinity | negative_infinity, is_nan));
        return;
    }
    let leading = min(field, 1u);
    let size = fraction | (leading << {{top_fraction}}u);
    let position = field - leading;
    let shift = position % 32u;
    // The bits that cross between words move in two steps, because a shift by 32 is undefined.
{% if W == "uint64" %}
    let low = select(bits.x, 0u - bits.x, negative);
    let high = select(size, ~size + u32(bits.x == 0u), negative);
    let lower = vec2u(low << shift, (high << shift) | ((low >> 1u) >> (31u - shift)));
{% else %}
    let high = select(size, 0u - size, negative);
{% endif %}
    let last = bitcast<u32>((bitcast<i32>(high) >> 1u) >> (31u - shift));
    add_pieces(place, position / 32u, array({{"lower.x, lower.y" if W == "uint64" else "high << shift"}}, last));
}
{% else %}
fn add_term(place: Place, term: {{W}}) {
    let bits = to_bits_{{W}}(term);
    add_pieces(place, 0u, array({{"bits.x, bits.y" if W == "uint64" else "bits"}}));
}
{% endif %}
