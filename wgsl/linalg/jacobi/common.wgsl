// What the Jacobi kernels share. `T` is the element type, and `R` that of its real part.

// Scaling makes the largest entry of a matrix about 1. Its exponent is kept as an unsigned `level`.
const LEVEL_OF_ONE = 4096;
const LEVEL_OF_INFINITY = {{4096 + (128 if R == "float32" else 1024)}}u;

fn from_real(x: {{R}}) -> {{T}} { return {{T}}_from_{{R}}(x); }

// The bare operations, without the library's care for signed zeros and NaN.
{% if T == R %}
fn conjugate(x: {{T}}) -> {{T}} { return x; }
fn times(a: {{T}}, b: {{T}}) -> {{T}} { return a * b; }
fn squared(x: {{T}}) -> {{R}} { return x * x; }
fn roughly(x: {{T}}) -> {{R}} { return abs(x); }
{% else %}
fn conjugate(x: {{T}}) -> {{T}} { return {{T}}(x.x, -x.y); }
fn times(a: {{T}}, b: {{T}}) -> {{T}} {
    return {{T}}(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
fn squared(x: {{T}}) -> {{R}} { return x.x * x.x + x.y * x.y; }
fn roughly(x: {{T}}) -> {{R}} { return max(abs(x.x), abs(x.y)); }
{% endif %}

// Indices are paired as in a round-robin tournament of `players - 1` rounds. A table is one pair.
fn pairing(players: u32, turn: u32, table: u32) -> vec2u {
    let last = players - 1u;
    let seats = vec2u(turn + table, turn + last - table);
    let wrapped = min(seats, seats - last);
    return vec2u(wrapped.x, select(wrapped.y, last, table == 0u));
}
