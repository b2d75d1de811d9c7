// Bool, stored as one byte. Arithmetic on it is logic, as in NumPy.
alias boolx4 = vec4<bool>;

fn from_bits_bool(bits: u32) -> bool { return (bits & 0xffu) != 0u; }
fn to_bits_bool(x: bool) -> u32 { return u32(x); }
fn zero_bool() -> bool { return false; }
fn one_bool() -> bool { return true; }
fn lowest_bool() -> bool { return false; }
fn highest_bool() -> bool { return true; }
fn where_bool(condition: bool, a: bool, b: bool) -> bool { return select(b, a, condition); }
fn mad_bool(a: bool, b: bool, c: bool) -> bool { return (a & b) | c; }

{% for name in ["add", "maximum", "bitwise_or", "logical_or"] %}
fn {{name}}_bool(a: bool, b: bool) -> bool { return a | b; }
{% endfor %}
{% for name in ["multiply", "minimum", "bitwise_and", "logical_and"] %}
fn {{name}}_bool(a: bool, b: bool) -> bool { return a & b; }
{% endfor %}
{% for name in ["not_equal", "bitwise_xor", "logical_xor"] %}
fn {{name}}_bool(a: bool, b: bool) -> bool { return a != b; }
{% endfor %}
{% for name in ["bitwise_invert", "logical_not"] %}
fn {{name}}_bool(x: bool) -> bool { return !x; }
{% endfor %}
fn equal_bool(a: bool, b: bool) -> bool { return a == b; }
fn less_bool(a: bool, b: bool) -> bool { return !a & b; }
fn less_equal_bool(a: bool, b: bool) -> bool { return !a | b; }
