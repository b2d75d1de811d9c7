// From the Schur form: an eigenvalue to a thread, and with `vectors` its eigenvector, by back
// substitution in `solved`. A matrix that has failed gives NaN.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}
{% include "linalg/eig/common.wgsl" %}
{% include "linalg/eig/pair.wgsl" %}

var<private> matrix: u32;
var<private> own: u32;

fn entry(row: u32, column: u32) -> {{T}} { return work_load(work_cell(matrix, row, column)); }

// Whether a row is the second of a block.
fn is_joined(row: u32) -> bool {
{% if T == R %}
    if (row > 0u) & (row < p.n) { return !iszero_{{T}}(entry(row, row - 1u)); }
{% endif %}
    return false;
}

// An eigenvalue, and its eigenvector within its block, whose rows are `first` to `last`. The second
// of a conjugate pair is `mirrored`: it has the first one's, to be conjugated at the end.
struct Start { value: {{C}}, upper: {{C}}, lower: {{C}}, first: u32, last: u32, mirrored: bool }

fn start_of() -> Start {
    let first = own - u32(is_joined(own));
    let last = own + u32(is_joined(own + 1u));
    var start = Start({{C}}_from_{{T}}(entry(own, own)), one_{{C}}(), one_{{C}}(), first, last, false);
{% if T == R %}
    if first < last {
        let above = entry(first, last);
        let below = entry(last, first);
        let pair = pair_of(entry(first, first), above, below, entry(last, last));
        let is_real = iszero_{{R}}(pair.offset.y);
        let is_far = is_real & (own == first);
        start.value = {{C}}(select(pair.near, entry(last, last) + pair.offset.x, is_far), pair.offset.y);
        start.mirrored = !is_real & (own == last);
        let is_near = is_real & (own == last) & (abs(pair.offset.x) > negligible_size());
        let upper = where_{{C}}(is_near, {{C}}(negative_{{R}}(above), 0.0), pair.offset);
        let lower = where_{{C}}(is_near, pair.offset, {{C}}(below, 0.0));
        let level = level_of(max(size_{{C}}(upper), size_{{C}}(lower)));
        start.upper = lowered_{{C}}(upper, level);
        start.lower = lowered_{{C}}(lower, level);
    }
{% endif %}
    return start;
}

fn component(row: u32) -> u32 { return (matrix * p.n + row) * p.n + own; }

{% if vectors %}
fn plus_product(sum: {{C}}, factor: {{T}}, x: {{C}}) -> {{C}} {
    return {{"sum + factor * x" if T == R else "mad_%s(factor, x, sum)" % C}};
}

// An entry of the matrix less the eigenvalue.
fn reduced(start: Start, row: u32, column: u32) -> {{C}} {
    return {{C}}_from_{{T}}(entry(row, column)) - where_{{C}}(row == column, start.value, {{C}}());
}

// A quotient of any size, as `digits` * 2^`level`.
struct Quotient { digits: {{C}}, level: i32 }

fn quotient_of(a: {{C}}, b: {{C}}) -> Quotient {
    let top = level_of(size_{{C}}(a));
    let bottom = level_of(size_{{C}}(b));
    return Quotient(over_{{C}}(lowered_{{C}}(a, top), lowered_{{C}}(b, bottom)), top - bottom);
}

// A row's product with the components after `unknown` (`sum`), and its coefficient of that one.
struct Equation { factor: {{C}}, sum: {{C}} }

fn equation_of(start: Start, row: u32, unknown: u32) -> Equation {
    var sum = {{C}}();
    var column = unknown + 1u;
{% if T == R %}
    if row == column {
        sum = multiply_{{C}}(reduced(start, row, row), solved_load(component(row)));
        column++;
    }
{% endif %}
    for (; column <= start.last; column++) {
        sum = plus_product(sum, entry(row, column), solved_load(component(column)));
    }
    return Equation(reduced(start, row, unknown), sum);
}

// In a 2 x 2 block, the row with the larger first entry is the pivot, and is subtracted from the
// other.
fn equation_for(start: Start, unknown: u32) -> Equation {
{% if T == R %}
    let first = unknown - u32(is_joined(unknown));
    let last = unknown + u32(is_joined(unknown + 1u));
    let swaps = abs(entry(last, first)) > size_{{C}}(reduced(start, first, first));
    let leading = select(first, last, swaps);
    let equation = equation_of(start, leading, unknown);
    if unknown == first { return equation; }
    let following = first + last - leading;
    let other = equation_of(start, following, unknown);
    let ratio = quotient_of(reduced(start, following, first), reduced(start, leading, first));
    let multiplier = negative_{{C}}(rescale_{{C}}(ratio.digits, ratio.level));
    return Equation(
        mad_{{C}}(multiplier, equation.factor, other.factor),
        mad_{{C}}(multiplier, equation.sum, other.sum),
    );
{% else %}
    return equation_of(start, unknown, unknown);
{% endif %}
}

// The largest component stays near 1, however nearly singular the equations are.
fn substitute(start: Start) {
    solved_store(component(start.first), start.upper);
    solved_store(component(start.last), start.lower);
    let least = max(epsilon() * size_{{C}}(start.value), negligible_size());
    for (var known = start.first; known > 0u; known--) {
        let equation = equation_for(start, known - 1u);
        let pivot = where_{{C}}(size_{{C}}(equation.factor) < least, {{C}}(least, 0.0), equation.factor);
        let x = quotient_of(negative_{{C}}(equation.sum), pivot);
        solved_store(component(known - 1u), rescale_{{C}}(x.digits, min(x.level, 0)));
        for (var row = known; row <= select(0u, start.last, x.level > 0); row++) {
            solved_store(component(row), rescale_{{C}}(solved_load(component(row)), -x.level));
        }
    }
}

fn output_of(row: u32) -> u32 { return component(u32(notes_load(origin_note(matrix, row)))); }

// Multiplies by the Schur vectors. Gives the largest exponent that undoing the balance will make.
fn transform(start: Start) -> i32 {
    var highest = -4 * BIAS;
    for (var row = 0u; row < p.n; row++) {
        var x = {{C}}();
        for (var column = 0u; column <= start.last; column++) {
            x = plus_product(x, work_load(basis_cell(matrix, row, column)), solved_load(component(column)));
        }
        vectors_store(output_of(row), x);
        let level = level_of(size_{{C}}(x));
        if level > 1 - BIAS { highest = max(highest, level + notes_load(shift_note(matrix, row))); }
    }
    return highest;
}

// To unit length. Unless the eigenvalue of a real matrix is real, the largest component turns
// positive.
fn normalise(start: Start, highest: i32) {
    var total = zero_{{R}}();
    var largest = zero_{{R}}();
    var leader = 0u;
    for (var row = 0u; row < p.n; row++) {
        let at = output_of(row);
        let x = rescale_{{C}}(vectors_load(at), notes_load(shift_note(matrix, row)) - highest);
        vectors_store(at, x);
        let square = norm_{{C}}(x);
        total += square;
        leader = select(leader, at, square > largest);
        largest = max(largest, square);
    }
    let turns = {{"!iszero_%s(start.value.y)" % R if T == R else "true"}};
    let along = where_{{C}}(turns, conj_{{C}}(vectors_load(max(leader, component(0u)))), one_{{C}}());
    let factor = along * over_{{R}}(1.0, moderate_sqrt_{{R}}(total * norm_{{C}}(along)));
    for (var row = 0u; row < p.n; row++) {
        let x = multiply_{{C}}(vectors_load(component(row)), factor);
        let imaginary = negate_if_{{R}}(start.mirrored, x.y);
        let is_real = !turns | (component(row) == leader);
        vectors_store(component(row), {{C}}(x.x, where_{{R}}(is_real, 0.0, imaginary)));
    }
}
{% endif %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    matrix = item / p.n;
    own = item - matrix * p.n;
    if matrix >= p.batch { return; }
    let scale = notes_load(scale_note(matrix));
    if scale == FAILED {
        report_failure(matrix);
        values_store(item, {{C}}(nan_{{R}}()));
{% if vectors %}
        for (var row = 0u; row < p.n; row++) { vectors_store(component(row), {{C}}(nan_{{R}}())); }
{% endif %}
        return;
    }
    let start = start_of();
    let imaginary = negate_if_{{R}}(start.mirrored, start.value.y);
    values_store(item, {{C}}(scalbn_{{R}}(start.value.x, scale), scalbn_{{R}}(imaginary, scale)));
{% if vectors %}
    substitute(start);
    normalise(start, transform(start));
{% endif %}
}
