// complex64 and complex128 as (real, imaginary). They order lexicographically, as in NumPy.
{% for T, R, F in [("complex64", "float32", "f32"), ("complex128", "float64", "f64")] %}
alias {{T}} = vec2{{"f" if F == "f32" else "d"}};
alias {{T}}x4 = array<{{T}}, 4>;

{% if F == "f32" %}
fn from_bits_{{T}}(bits: vec2u) -> {{T}} { return bitcast<vec2f>(bits); }
fn to_bits_{{T}}(z: {{T}}) -> vec2u { return bitcast<vec2u>(z); }
{% else %}
fn from_bits_{{T}}(bits: vec4u) -> {{T}} {
    return {{T}}(from_bits_{{R}}(bits.xy), from_bits_{{R}}(bits.zw));
}
fn to_bits_{{T}}(z: {{T}}) -> vec4u { return vec4u(to_bits_{{R}}(z.x), to_bits_{{R}}(z.y)); }
{% endif %}

fn zero_{{T}}() -> {{T}} { return {{T}}(); }
fn one_{{T}}() -> {{T}} { return {{T}}(1.0, 0.0); }
{% for name in ["lowest", "highest"] %}
fn {{name}}_{{T}}() -> {{T}} { return {{T}}({{name}}_{{R}}()); }
{% endfor %}
fn where_{{T}}(condition: bool, a: {{T}}, b: {{T}}) -> {{T}} {
    return {{T}}(where_{{R}}(condition, a.x, b.x), where_{{R}}(condition, a.y, b.y));
}

{% for name in ["opaque", "negative"] %}
fn {{name}}_{{T}}(z: {{T}}) -> {{T}} { return {{T}}({{name}}_{{R}}(z.x), {{name}}_{{R}}(z.y)); }
{% endfor %}
fn real_{{T}}(z: {{T}}) -> {{R}} { return z.x; }
fn imag_{{T}}(z: {{T}}) -> {{R}} { return z.y; }
fn complex_{{R}}(re: {{R}}, im: {{R}}) -> {{T}} { return {{T}}(re, im); }
fn conj_{{T}}(z: {{T}}) -> {{T}} { return {{T}}(z.x, negative_{{R}}(z.y)); }

{% for name, symbol in [("isnan", "|"), ("isinf", "|"), ("isfinite", "&"), ("iszero", "&")] %}
fn {{name}}_{{T}}(z: {{T}}) -> bool { return {{name}}_{{R}}(z.x) {{symbol}} {{name}}_{{R}}(z.y); }
{% endfor %}

fn add_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} { return a + b; }
fn subtract_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return {{T}}(subtract_{{R}}(a.x, b.x), subtract_{{R}}(a.y, b.y));
}
// Each product is rounded on its own, so that z * conj(z) is exactly real.
fn multiply_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    let straight = opaque_{{T}}(a * b);
    let crossed = opaque_{{T}}(a * b.yx);
    return {{T}}(subtract_{{R}}(straight.x, straight.y), crossed.x + crossed.y);
}
fn mad_{{T}}(a: {{T}}, b: {{T}}, c: {{T}}) -> {{T}} {
    return {{T}}(fma(-a.y, b.y, fma(a.x, b.x, c.x)), fma(a.y, b.x, fma(a.x, b.y, c.y)));
}

fn equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return equal_{{R}}(a.x, b.x) & equal_{{R}}(a.y, b.y); }
fn not_equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return !equal_{{T}}(a, b); }
{% for name in ["less", "less_equal"] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}) -> bool {
    let ordered = less_{{R}}(a.x, b.x) | (equal_{{R}}(a.x, b.x) & {{name}}_{{R}}(a.y, b.y));
    return ordered & !isnan_{{T}}(a) & !isnan_{{T}}(b);
}
{% endfor %}
fn maximum_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return where_{{T}}(isnan_{{T}}(a) | less_equal_{{T}}(b, a), a, b);
}
fn minimum_{{T}}(a: {{T}}, b: {{T}}) -> {{T}} {
    return where_{{T}}(isnan_{{T}}(a) | less_equal_{{T}}(a, b), a, b);
}
{% endfor %}
