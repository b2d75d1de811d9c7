// The primitives of int64 and uint64 as (low, high) words, for adapters without 64-bit integers.

// The full product of two words, as (low, high).
fn wide_product(a: u32, b: u32) -> vec2u {
    let x = vec2u(a & 0xffffu, a >> 16u);
    let y = vec2u(b & 0xffffu, b >> 16u);
    let first = x.y * y.x + ((x.x * y.x) >> 16u);
    let second = x.x * y.y + (first & 0xffffu);
    return vec2u(a * b, x.y * y.y + (first >> 16u) + (second >> 16u));
}

{% if not int64 %}
{% for T, high in [("int64", "i32"), ("uint64", "u32")] %}
alias {{T}} = vec2u;
alias {{T}}x4 = {{"array<vec2u, 4>" if loop.first else "int64x4"}};

fn from_bits_{{T}}(bits: vec2u) -> {{T}} { return bits; }
fn to_bits_{{T}}(x: {{T}}) -> vec2u { return x; }
fn wrap_{{T}}(x: {{T}}) -> {{T}} { return x; }

fn add_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}
fn subtract_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}
fn multiply_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return wide_product(a.x, b.x) + vec2u(0u, a.x * b.y + a.y * b.x);
}
fn equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return all(a == b); }
fn less_{{T}}(a: {{T}}, b: {{T}}) -> bool {
    return select(bitcast<{{high}}>(a.y) < bitcast<{{high}}>(b.y), a.x < b.x, a.y == b.y);
}

// The bits that cross between words move in two steps, because a shift by 32 is undefined.
fn shift_left_{{T}}(x: {{T}}, count: u32) -> {{T}} {
    let n = count & 31u;
    let high = (x.y << n) | ((unmasked_u32(x.x) >> 1u) >> (31u - n));
    return select(vec2u(x.x << n, high), vec2u(0u, x.x << n), count >= 32u);
}
fn shift_right_{{T}}(x: {{T}}, count: u32) -> {{T}} {
    let n = count & 31u;
    let low = (unmasked_u32(x.x) >> n) | ((x.y << 1u) << (31u - n));
    let high = bitcast<u32>(bitcast<{{high}}>(x.y) >> n);
    let fill = bitcast<u32>((bitcast<{{high}}>(x.y) >> 31u) >> 1u);
    return select(vec2u(low, high), vec2u(high, fill), count >= 32u);
}
{% endfor %}

fn leading_zeros_pair(x: vec2u) -> u32 {
    return select(31u - firstLeadingBit(x.y), 63u - firstLeadingBit(x.x), x.y == 0u);
}

fn quotient_uint64(a: uint64, b: uint64) -> uint64 {
    if (a.y | b.y) == 0u { return vec2u(a.x / b.x, 0u); }
    if less_uint64(a, b) || all(b == vec2u()) { return vec2u(); }
    let steps = leading_zeros_pair(b) - leading_zeros_pair(a);
    var divisor = shift_left_uint64(b, steps);
    var rest = a;
    var result = vec2u();
    for (var step = 0u; step <= steps; step++) {
        let fits = !less_uint64(rest, divisor);
        rest = select(rest, subtract_uint64(rest, divisor), fits);
        result = shift_left_uint64(result, 1u) | vec2u(u32(fits), 0u);
        divisor = shift_right_uint64(divisor, 1u);
    }
    return result;
}
{% endif %}
