// NumPy's integer semantics, built on the primitives of integer_native and integer_pairs.
{% macro literal(T, bits, value) -%}
from_bits_{{T}}({% if bits == 64 %}vec2u({{value % 2 ** 32}}u, {{value // 2 ** 32 % 2 ** 32}}u){% else %}{{value % 2 ** 32}}u{% endif %})
{%- endmacro %}

{% for T, bits, signed in integers %}
{% set U = "uint" ~ bits %}
fn zero_{{T}}() -> {{T}} { return {{T}}(); }
fn one_{{T}}() -> {{T}} { return {{literal(T, bits, 1)}}; }
fn lowest_{{T}}() -> {{T}} { return {{literal(T, bits, 2 ** (bits - 1) if signed else 0)}}; }
fn highest_{{T}}() -> {{T}} { return bitwise_invert_{{T}}(lowest_{{T}}()); }
fn where_{{T}}(condition: bool, a: {{T}}, b: {{T}}) -> {{T}} { return select(b, a, condition); }

fn mad_{{T}}(a: {{T}}, b: {{T}}, c: {{T}}) -> {{T}} { return add_{{T}}(multiply_{{T}}(a, b), c); }
fn negative_{{T}}(x: {{T}}) -> {{T}} { return subtract_{{T}}({{T}}(), x); }
fn not_equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return !equal_{{T}}(a, b); }
fn less_equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return !less_{{T}}(b, a); }
fn maximum_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return select(a, b, less_{{T}}(a, b)); }
fn minimum_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return select(a, b, less_{{T}}(b, a)); }
fn signbit_{{T}}(x: {{T}}) -> bool { return less_{{T}}(x, {{T}}()); }
fn abs_{{T}}(x: {{T}}) -> {{T}} { return select(x, negative_{{T}}(x), signbit_{{T}}(x)); }
fn sign_{{T}}(x: {{T}}) -> {{T}} {
    return select(minimum_{{T}}(x, one_{{T}}()), negative_{{T}}(one_{{T}}()), signbit_{{T}}(x));
}

{% for name, symbol in [("and", "&"), ("or", "|"), ("xor", "^")] %}
fn bitwise_{{name}}_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a {{symbol}} b; }
{% endfor %}
fn bitwise_invert_{{T}}(x: {{T}}) -> {{T}} { return wrap_{{T}}(~x); }

// A count past the width, or a negative one, shifts every bit out.
{% for side in ["left", "right"] %}
fn bitwise_{{side}}_shift_{{T}}(x: {{T}}, count: {{T}}) -> {{T}} {
    let within = less_{{U}}({{U}}_from_{{T}}(count), {{literal(U, bits, bits)}});
    let shifted = shift_{{side}}_{{T}}(x, select({{bits - 1}}u, uint32_from_{{T}}(count), within));
    return select(shift_{{side}}_{{T}}(shifted, 1u), shifted, within);
}
{% endfor %}

// Signed `%` is wrong for negative operands on NVIDIA, so only magnitudes are divided.
// Division by zero gives 0.
fn floor_divide_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let magnitude = quotient_{{U}}({{U}}_from_{{T}}(abs_{{T}}(a)), {{U}}_from_{{T}}(abs_{{T}}(b)));
    var result = {{T}}_from_{{U}}(magnitude);
    if signbit_{{T}}(a) != signbit_{{T}}(b) {
        result = negative_{{T}}(result);
        let inexact = not_equal_{{T}}(multiply_{{T}}(result, b), a);
        result = subtract_{{T}}(result, {{T}}_from_bool(inexact));
    }
    return select(result, {{T}}(), equal_{{T}}(b, {{T}}()));
}
fn remainder_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let rest = subtract_{{T}}(a, multiply_{{T}}(floor_divide_{{T}}(a, b), b));
    return select(rest, {{T}}(), equal_{{T}}(b, {{T}}()));
}

// A negative exponent gives the true power truncated towards zero.
fn pow_{{T}}(base: {{T}}, exponent: {{T}}) -> {{T}} {
    var result = one_{{T}}();
    var power = base;
    var rest = {{U}}_from_{{T}}(exponent);
    while not_equal_{{U}}(rest, {{U}}()) {
        if (uint32_from_{{U}}(rest) & 1u) != 0u { result = multiply_{{T}}(result, power); }
        power = multiply_{{T}}(power, power);
        rest = shift_right_{{U}}(rest, 1u);
    }
    let vanishes = signbit_{{T}}(exponent) & not_equal_{{T}}(abs_{{T}}(base), one_{{T}}());
    return select(result, {{T}}(), vanishes);
}
{% endfor %}

// A negative index counts from the end.
fn wrap_index_int32(index: i32, extent: i32) -> i32 { return select(index, index + extent, index < 0); }
