// An unsigned integer that orders as an element does, with NaN last. Unlike the key of a sort, it
// has no more bits than the element, and gives it back.
{% set U = "uint64" if "64" in A else "uint32" %}
{% if A.startswith("float") %}
fn sign_bit() -> {{U}} { return shift_left_{{U}}(one_{{U}}(), {{U[4:]}}u - 1u); }
fn key_of(x: {{A}}) -> {{U}} {
    let flips = where_{{U}}(signbit_{{A}}(x), highest_{{U}}(), sign_bit());
    return where_{{U}}(isnan_{{A}}(x), highest_{{U}}(), from_bits_{{U}}(to_bits_{{A}}(x)) ^ flips);
}
fn value_of(key: {{U}}) -> {{A}} {
    let flips = where_{{U}}(less_{{U}}(key, sign_bit()), highest_{{U}}(), sign_bit());
    return from_bits_{{A}}(to_bits_{{U}}(key ^ flips));
}
{% else %}
fn key_of(x: {{A}}) -> {{U}} { return from_bits_{{U}}(to_bits_{{A}}(x) ^ to_bits_{{A}}(lowest_{{A}}())); }
fn value_of(key: {{U}}) -> {{A}} { return from_bits_{{A}}(to_bits_{{U}}(key) ^ to_bits_{{A}}(lowest_{{A}}())); }
{% endif %}
