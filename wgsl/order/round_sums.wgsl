// The float nearest to each exact sum of tally.wgsl, with `start` as one more term if it is given.
struct Place { bin: u32 }
fn add_digit(place: Place, word: u32, digit: u32) -> u32 { return sums_atomic_add(word * p.bins + place.bin, digit); }
{% include "order/digits.wgsl" %}
{% set sign = 63 if W == "uint64" else 31 %}

fn long_of(word: u32) -> uint64 { return uint64_from_uint32(word); }
fn infinity_bits() -> uint64 { return shift_left_uint64(long_of(largest_field), {{fraction_bits}}u); }

// The bits of the float nearest to a magnitude whose leading word is number `top`. That and the two
// below it are `words`, and `sticky` is 1 if there is anything further down.
fn nearest_bits(words: vec3u, sticky: u32, top: u32) -> uint64 {
    let lead = firstLeadingBit(words.z);
    let upper = (words.yz << vec2u(31u - lead)) | ((words.xy >> vec2u(1u)) >> vec2u(lead));
    let lost = min((words.x << (31u - lead)) | sticky, 1u);
    let leading = from_bits_uint64(vec2u(upper.x | lost, upper.y));
    let position = 32u * top + lead;
    let kept_bits = min(position, {{fraction_bits}}u) + 1u;
    let kept = shift_right_uint64(leading, 64u - kept_bits);
    let rest = to_bits_uint64(shift_left_uint64(leading, kept_bits));
    let rounds_up = rest.y >= 0x80000000u && ((rest.y << 1u) | rest.x | (to_bits_uint64(kept).x & 1u)) != 0u;
    let field = shift_left_uint64(long_of(position + 1u - kept_bits), {{fraction_bits}}u);
    return minimum_uint64(add_uint64(add_uint64(field, kept), long_of(u32(rounds_up))), infinity_bits());
}

fn rounded_sum(bin: u32) -> uint64 {
    var negative = false;
    for (var word = 0u; word < p.digits; word++) {
        let digit = sums_load(word * p.bins + bin);
        if digit != 0u { negative = digit >= 0x80000000u; }
    }
    // The magnitude, in unsigned words, passes through `recent`.
    var recent = vec4u();
    var leading = vec4u();
    var top = 0u;
    var borrow = 0u;
    for (var word = 0u; word < p.digits; word++) {
        let digit = sums_load(word * p.bins + bin);
        recent = vec4u(recent.x | recent.y, recent.zw, select(digit, 0u - digit, negative) - borrow);
        if digit != 0u { borrow = u32((digit >= 0x80000000u) != negative); }
        if recent.w != 0u {
            leading = recent;
            top = word;
        }
    }
    if leading.w == 0u { return long_of(0u); }
    let magnitude = nearest_bits(leading.yzw, min(leading.x, 1u), top);
    return magnitude | shift_left_uint64(long_of(u32(negative)), {{sign}}u);
}

fn run(group: u32, thread: u32) {
    let bin = group * {{threads}}u + thread;
    if bin >= p.bins { return; }
{% if has_start %}
    let start = start_load(bin);
    add_term(Place(bin), start);
{% endif %}
    var bits = rounded_sum(bin);
    let notes = notes_of(bin);
    let infinities = notes & (positive_infinity | negative_infinity);
    if infinities != 0u {
        let sign = shift_left_uint64(long_of(u32(infinities == negative_infinity)), {{sign}}u);
        let quiet = shift_left_uint64(long_of(u32(infinities > negative_infinity)), {{fraction_bits - 1}}u);
        bits = infinity_bits() | sign | quiet;
    }
    var result = {{W}}_from_uint64(bits);
{% if has_start %}
    // A NaN keeps its payload, and -0 stays unless another term came.
    let size = uint64_from_{{W}}(shift_right_{{W}}(shift_left_{{W}}(start, 1u), 1u));
    let is_nan = less_uint64(infinity_bits(), size);
    if is_nan || (is_negative_zero(start) && (notes & not_negative_zero) == 0u) { result = start; }
{% endif %}
    out_store(bin, result);
}
