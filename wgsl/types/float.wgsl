// float32 and float64. Drivers assume that no value is NaN and may flush subnormals, even in
// comparisons, so everything that classifies or orders works on the bits.
{% for T, F, U, I, suffix, sign, infinity in [
    ("float32", "f32", "u32", "i32", "u", "0x80000000", "0x7f800000"),
    ("float64", "f64", "u64", "i64", "lu", "0x8000000000000000", "0x7ff0000000000000"),
] %}
{% set SIGN = sign ~ suffix %}
{% set INFINITY = infinity ~ suffix %}
alias {{T}} = {{F}};
alias {{T}}x4 = {{"vec4f" if F == "f32" else "vec4<f64>"}};

{% if F == "f32" %}
fn from_bits_{{T}}(bits: u32) -> {{T}} { return bitcast<f32>(bits); }
fn to_bits_{{T}}(x: {{T}}) -> u32 { return bitcast<u32>(x); }
{% else %}
fn from_bits_{{T}}(bits: vec2u) -> {{T}} { return bitcast<f64>(from_bits_uint64(bits)); }
fn to_bits_{{T}}(x: {{T}}) -> vec2u { return to_bits_uint64(bitcast<u64>(x)); }
{% endif %}

// The same value, hidden from the compiler behind a zero known only at run time. It stops
// regrouping and contraction across this point. OR, unlike XOR, does not cancel when repeated.
{% if F == "f64" and not int64 %}
// In software, the compiler sees only integers.
fn opaque_{{T}}(x: {{T}}) -> {{T}} { return x; }
{% else %}
fn opaque_{{T}}(x: {{T}}) -> {{T}} { return bitcast<{{F}}>(bitcast<{{U}}>(x) | {{U}}(hidden_zero)); }
{% endif %}

// The same value, which the compiler cannot identify with x, even if x is opaque already.
fn distinct_{{T}}(x: {{T}}) -> {{T}} { return bitcast<{{F}}>(bitcast<{{U}}>(x) ^ {{U}}(hidden_zero)); }

fn zero_{{T}}() -> {{T}} { return 0.0; }
fn one_{{T}}() -> {{T}} { return 1.0; }
fn infinity_{{T}}() -> {{T}} { return bitcast<{{F}}>({{INFINITY}} | {{U}}(hidden_zero)); }
fn nan_{{T}}() -> {{T}} { return bitcast<{{F}}>({{INFINITY}} | ({{INFINITY}} >> 1u) | {{U}}(hidden_zero)); }
fn lowest_{{T}}() -> {{T}} { return negative_{{T}}(infinity_{{T}}()); }
fn highest_{{T}}() -> {{T}} { return infinity_{{T}}(); }

// A select between floats may be rewritten to min or max, which lose NaN.
fn where_{{T}}(condition: bool, a: {{T}}, b: {{T}}) -> {{T}} {
    return bitcast<{{F}}>(select(bitcast<{{U}}>(b), bitcast<{{U}}>(a), condition));
}

fn magnitude_bits_{{T}}(x: {{T}}) -> {{U}} { return bitcast<{{U}}>(x) & ~{{SIGN}}; }
fn isnan_{{T}}(x: {{T}}) -> bool { return magnitude_bits_{{T}}(x) > {{INFINITY}}; }
fn isinf_{{T}}(x: {{T}}) -> bool { return magnitude_bits_{{T}}(x) == {{INFINITY}}; }
fn isfinite_{{T}}(x: {{T}}) -> bool { return magnitude_bits_{{T}}(x) < {{INFINITY}}; }
// After FXC, some drivers compare bits with a literal 0 as floats, and so flush a subnormal.
fn iszero_{{T}}(x: {{T}}) -> bool { return magnitude_bits_{{T}}(x) == {{"0" ~ suffix if int64 else "%s(hidden_zero)" % U}}; }
fn signbit_{{T}}(x: {{T}}) -> bool { return bitcast<{{I}}>(x) < 0; }

fn abs_{{T}}(x: {{T}}) -> {{T}} { return bitcast<{{F}}>(magnitude_bits_{{T}}(x)); }
fn negative_{{T}}(x: {{T}}) -> {{T}} { return bitcast<{{F}}>(bitcast<{{U}}>(x) ^ {{SIGN}}); }
// FXC, which has no 64-bit integers, makes +0 of any float that it can prove zero or subnormal.
fn copysign_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let sign = (bitcast<{{U}}>(b) & {{SIGN}}){{"" if int64 else " | %s(hidden_zero)" % U}};
    return bitcast<{{F}}>(magnitude_bits_{{T}}(a) | sign);
}
fn sign_{{T}}(x: {{T}}) -> {{T}} {
    let unit = where_{{T}}(iszero_{{T}}(x), 0.0, copysign_{{T}}(1.0, x));
    return where_{{T}}(isnan_{{T}}(x), x, unit);
}

fn add_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a + b; }
// x - x would otherwise fold to 0, also for infinities and NaN.
fn subtract_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a - distinct_{{T}}(b); }
fn multiply_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a * b; }
fn mad_{{T}}(a: {{T}}, b: {{T}}, c: {{T}}) -> {{T}} { return fma(a, b, c); }

// An integer that orders as x does; both zeros give 0.
fn rank_{{T}}(x: {{T}}) -> {{I}} {
    let magnitude = bitcast<{{I}}>(magnitude_bits_{{T}}(x));
    return select(magnitude, -magnitude, signbit_{{T}}(x));
}
{% for name, symbol in [("equal", "=="), ("less", "<"), ("less_equal", "<=")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}) -> bool {
    return (rank_{{T}}(a) {{symbol}} rank_{{T}}(b)) & !isnan_{{T}}(a) & !isnan_{{T}}(b);
}
{% endfor %}
fn not_equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return !equal_{{T}}(a, b); }
{% for name, symbol in [("maximum", ">="), ("minimum", "<=")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let first = isnan_{{T}}(a) | (!isnan_{{T}}(b) & (rank_{{T}}(a) {{symbol}} rank_{{T}}(b)));
    return where_{{T}}(first, a, b);
}
{% endfor %}
{% endfor %}
