// What the kernels of `eig` share. `T` is the element type, `R` its real one and `C` its complex
// one.
// `work` holds each p.n x p.n matrix, and with `vectors` the transpose of its Schur vectors after
// it.
{% set M, BIAS = (23, 127) if R == "float32" else (52, 1023) %}
const DIGITS = {{M}};
const BIAS = {{BIAS}};

// Scaling puts the largest entry of a matrix near 2^TOP, which leaves room for sums, and for
// entries that are far smaller. A product of two entries must therefore be scaled first.
const TOP = {{BIAS - 27}};
fn epsilon() -> {{R}} { return power_of_two_{{R}}(-{{M}}); }
fn negligible_size() -> {{R}} { return power_of_two_{{R}}({{M + 2 - BIAS}}); }

// A matrix's notes: its scale's exponent, or FAILED; and of each index, its origin and its own
// exponent.
const FAILED = 0x7fffffff;
fn scale_note(matrix: u32) -> u32 { return matrix * (2u * p.n + 1u); }
fn origin_note(matrix: u32, index: u32) -> u32 { return scale_note(matrix) + 1u + index; }
fn shift_note(matrix: u32, index: u32) -> u32 { return origin_note(matrix, p.n + index); }

fn work_cell(matrix: u32, row: u32, column: u32) -> u32 {
    return (matrix * p.layers * p.n + row) * p.n + column;
}
fn basis_cell(matrix: u32, row: u32, column: u32) -> u32 { return work_cell(matrix, p.n + column, row); }

// A matrix has p.n threads of a workgroup, from `first` on. Each has a row and a column, its
// `lane`.
// A seat that is not `taken` may read, but not write.
struct Seat { matrix: u32, first: u32, lane: u32, taken: bool }

fn seat_of(group: u32, thread: u32) -> Seat {
    let resident = {{threads}}u / p.n;
    let team = thread / p.n;
    let matrix = group * resident + team;
    let taken = (team < resident) & (matrix < p.batch);
    return Seat(min(matrix, p.batch - 1u), team * p.n, thread - team * p.n, taken);
}

// The end of a loop that only some threads run. Put under an `if` instead, it can make FXC refuse
// the barriers of another loop.
fn order_if(runs: bool) -> u32 { return select(0u, p.n, runs); }

// FXC cannot take the bits of the builtin's `abs`.
fn size_{{R}}(x: {{R}}) -> {{R}} { return abs_{{R}}(x); }
fn size_{{C}}(x: {{C}}) -> {{R}} { return abs(x.x) + abs(x.y); }
fn norm_{{R}}(x: {{R}}) -> {{R}} { return x * x; }
fn norm_{{C}}(x: {{C}}) -> {{R}} { return x.x * x.x + x.y * x.y; }

// For operands of moderate size.
fn over_{{R}}(a: {{R}}, b: {{R}}) -> {{R}} { return moderate_divide_{{R}}(a, b); }
fn over_{{C}}(a: {{C}}, b: {{C}}) -> {{C}} {
    return multiply_{{C}}(a, conj_{{C}}(b)) * over_{{R}}(1.0, norm_{{C}}(b));
}

// The exponent of a size. Zero and subnormals have that of the least normal number.
fn level_of(size: {{R}}) -> i32 { return max(i32(magnitude_bits_{{R}}(size) >> {{M}}u), 1) - {{BIAS}}; }

{% for X in (R, C) %}
// x / 2^level, for the level of a size.
fn lowered_{{X}}(x: {{X}}, level: i32) -> {{X}} { return opaque_{{X}}(x * power_of_two_{{R}}(-level)); }
{% endfor %}
