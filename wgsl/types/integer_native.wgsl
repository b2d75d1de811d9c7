// The primitives of the integer types that the adapter computes natively.
// A narrow integer is held in 32 bits, sign- or zero-extended; `wrap` restores that form.
{% for T, bits, signed in integers if bits < 64 or int64 %}
{% set native = ("i" if signed else "u") ~ (64 if bits == 64 else 32) %}
{% set word = T.rstrip("0123456789") ~ "32" %}
alias {{T}} = {{word if bits < 32 else native}};
alias {{T}}x4 = {{"vec4<%s>" % native if bits == 64 else "vec4" ~ native[0]}};

{% if bits == 64 %}
fn from_bits_{{T}}(bits: vec2u) -> {{T}} {
    return bitcast<{{native}}>(u64(bits.x) | (u64(bits.y) << 32u));
}
fn to_bits_{{T}}(x: {{T}}) -> vec2u {
    let bits = bitcast<u64>(x);
    return vec2u(u32(bits), u32(bits >> 32u));
}
{% else %}
fn from_bits_{{T}}(bits: u32) -> {{T}} { return wrap_{{T}}(bitcast<{{native}}>(bits)); }
fn to_bits_{{T}}(x: {{T}}) -> u32 { return bitcast<u32>(x) & {{2 ** bits - 1}}u; }
{% endif %}
fn wrap_{{T}}(x: {{T}}) -> {{T}} {
    return {% if bits < 32 %}(x << {{32 - bits}}u) >> {{32 - bits}}u{% else %}x{% endif %};
}

{% for name, symbol in [("add", "+"), ("subtract", "-"), ("multiply", "*")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return wrap_{{T}}(a {{symbol}} b); }
{% endfor %}
fn equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return a == b; }
fn less_{{T}}(a: {{T}}, b: {{T}}) -> bool { return a < b; }

// Both shifts need count < {{bits}}.
fn shift_left_{{T}}(x: {{T}}, count: u32) -> {{T}} { return wrap_{{T}}(x << count); }
fn shift_right_{{T}}(x: {{T}}, count: u32) -> {{T}} { return {{"x" if int64 else "unmasked_%s(x)" % native}} >> count; }
{% if not signed %}
fn quotient_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a / b; }
{% endif %}
{% endfor %}

// FXC, which has no 64-bit integers, turns `((x >> 8u) & 255u) >> n` into `(x >> (8u + n)) & 255u`.
// These hide from it that a word came from a mask.
fn unmasked_u32(x: u32) -> u32 { return x | hidden_zero; }
fn unmasked_i32(x: i32) -> i32 { return x | i32(hidden_zero); }
