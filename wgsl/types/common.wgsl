// Operations that follow from each type's own, so that kernels can be generic over all 13.
{% for T, kind in dtypes %}
fn greater_{{T}}(a: {{T}}, b: {{T}}) -> bool { return less_{{T}}(b, a); }
fn greater_equal_{{T}}(a: {{T}}, b: {{T}}) -> bool { return less_equal_{{T}}(b, a); }
fn square_{{T}}(x: {{T}}) -> {{T}} { return multiply_{{T}}(x, x); }
fn axpy_{{T}}(a: {{T}}, x: {{T}}, y: {{T}}) -> {{T}} { return add_{{T}}(opaque_{{T}}(multiply_{{T}}(a, x)), y); }
fn positive_{{T}}(x: {{T}}) -> {{T}} { return x; }

{% if kind != "c" %}
fn conj_{{T}}(x: {{T}}) -> {{T}} { return x; }
fn real_{{T}}(x: {{T}}) -> {{T}} { return x; }
fn imag_{{T}}(x: {{T}}) -> {{T}} { return {{T}}(); }
{% endif %}

{% if kind in "biu" %}
{% for name in ["opaque", "ceil", "floor", "round", "trunc"] + (["abs"] if kind == "b" else []) %}
fn {{name}}_{{T}}(x: {{T}}) -> {{T}} { return x; }
{% endfor %}
fn isnan_{{T}}(x: {{T}}) -> bool { return false; }
fn isinf_{{T}}(x: {{T}}) -> bool { return false; }
fn isfinite_{{T}}(x: {{T}}) -> bool { return true; }
fn iszero_{{T}}(x: {{T}}) -> bool { return equal_{{T}}(x, {{T}}()); }
{% endif %}
{% endfor %}

// A zero that the compiler cannot see, which each kernel sets. A parameter would not do: Mesa
// compiles a shader again with the values of those that decide its branches.
var<private> hidden_zero: u32;
