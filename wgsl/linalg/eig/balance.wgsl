// Copies each matrix of `a` to `work`, balanced as by LAPACK: permuted so that the eigenvalues
// which need no arithmetic stand apart, and with the others' rows and columns scaled to like
// lengths.
// A matrix that is not finite becomes zeros.
{% include "linalg/eig/common.wgsl" %}

// Lengths are compared by logarithms, in this many parts of a binade, which nothing can overflow.
const PARTS = 1024;
const NOTHING = -0x40000000;
// Squares are summed as integers, whose sum does not depend on the order.
const WHOLE = {{2.0 ** 24}};

// Of each index: the bits of the other indices that its row (xy) and its column (zw) reach.
var<workgroup> links: array<vec4u, {{threads}}>;
var<workgroup> origins: array<u32, {{threads}}>;
var<workgroup> shifts: array<i32, {{threads}}>;
// Of each matrix: the range of the indices that are not set apart; and its largest exponent.
var<workgroup> ranges: array<vec2u, {{threads}}>;
var<workgroup> levels: array<atomic<i32>, {{threads}}>;
// Of each index: the largest logarithm in its row and column, and their relative sums of squares.
var<workgroup> peaks: array<atomic<i32>, {{2 * threads}}>;
var<workgroup> squares: array<atomic<u32>, {{2 * threads}}>;
// How many sweeps have changed something.
var<workgroup> needed: array<atomic<u32>, 1>;

fn given(seat: Seat, row: u32, column: u32) -> {{T}} {
    return a_load(seat.matrix * p.a_batch + row * p.a_row + column * p.a_column);
}
fn permuted(seat: Seat, row: u32, column: u32) -> {{T}} {
    return given(seat, origins[seat.first + row], origins[seat.first + column]);
}
fn shift_of(seat: Seat, row: u32, column: u32) -> i32 {
    return shifts[seat.first + column] - shifts[seat.first + row];
}
fn exponent_of(x: {{T}}) -> i32 { return {{"exponent" if T == R else "larger_exponent"}}_{{R}}(x); }
fn shifted(x: {{T}}, n: i32) -> {{T}} { return shift_exponent{{"" if T == R else "s"}}_{{R}}(x, n); }

fn bit(index: u32) -> vec2u {
    let own = 1u << (index & 31u);
    return select(vec2u(own, 0u), vec2u(0u, own), index >= 32u);
}

// Whether its row is finite. FXC takes a bool that a loop keeps with `&=` to stay true, so it
// counts.
fn note_links(seat: Seat) -> bool {
    var found = vec4u();
    var finite = 0u;
    for (var other = 0u; other < p.n; other++) {
        let x = given(seat, seat.lane, other);
        let own = select(bit(other), vec2u(), other == seat.lane);
        finite += u32(isfinite_{{T}}(x));
        found |= vec4u(
            select(own, vec2u(), iszero_{{T}}(x)),
            select(own, vec2u(), iszero_{{T}}(given(seat, other, seat.lane))),
        );
    }
    links[seat.first + seat.lane] = found;
    return finite == p.n;
}

// Moves empty rows to the end, and then empty columns to the start, until there are none.
fn set_apart(first: u32) -> vec2u {
    var range = vec2u(0u, p.n);
    var gone = vec2u();
{% for half, index, edge, step in [("xy", "before.y - 1u - k", "range.y - 1u", "range.y -= 1u"), ("zw", "before.x + k", "range.x", "range.x += 1u")] %}
    for (var moved = true; moved;) {
        let before = range;
        for (var k = 0u; k < before.y - before.x; k++) {
            let at = first + {{index}};
            let origin = origins[at];
            if all((links[first + origin].{{half}} & ~gone) == vec2u()) {
                origins[at] = origins[first + {{edge}}];
                origins[first + {{edge}}] = origin;
                gone |= bit(origin);
                {{step}};
            }
        }
        moved = any(range != before);
    }
{% endfor %}
    return range;
}

fn logarithm(seat: Seat, row: u32, column: u32) -> i32 {
    let x = permuted(seat, row, column);
    let exponent = exponent_of(x);
    let digits = {{C}}_from_{{T}}(shifted(x, -exponent));
    let parts = vec2f(f32(digits.x), f32(digits.y));
    let square = dot(parts, parts);
    let fraction = i32(0.5 * f32(PARTS) * log2(max(square, 1.0)) + 0.5);
    return select((exponent + shift_of(seat, row, column)) * PARTS + fraction, NOTHING, iszero_{{T}}(x));
}

// The shift that brings an index's column and row within a factor of 2, if that gains enough.
fn better_shift(thread: u32) -> i32 {
    let peak = vec2(atomicLoad(&peaks[2u * thread]), atomicLoad(&peaks[2u * thread + 1u]));
    let sums = vec2f(f32(atomicLoad(&squares[2u * thread])), f32(atomicLoad(&squares[2u * thread + 1u])));
    let excess = f32(peak.x - peak.y) / f32(PARTS) + 0.5 * log2(sums.x / sums.y);
    let half = 0.5 * abs(excess);
    // A tie goes to the longer column.
    let step = floor(0.5 * excess + 0.499);
    let rest = abs(0.5 * excess - step);
    let gains = exp2(rest - half) + exp2(-rest - half) < 0.95 * (1.0 + exp2(-2.0 * half));
    // The bound keeps the entries beside the range from swamping those within it.
    let shift = clamp(shifts[thread] + i32(step), -TOP, TOP);
    return select(shifts[thread], shift, gains & (min(peak.x, peak.y) != NOTHING));
}

fn clear_lengths(thread: u32) {
{% for side in range(2) %}
    atomicStore(&peaks[2u * thread + {{side}}u], NOTHING);
    atomicStore(&squares[2u * thread + {{side}}u], 0u);
{% endfor %}
}

fn scale_index(seat: Seat, range: vec2u, index: u32, sweep: u32) {
    let counts = (min(index, seat.lane) >= range.x) & (max(index, seat.lane) < range.y);
    let owner = seat.first + index;
    var own = vec2(NOTHING, NOTHING);
    if counts {
        own = vec2(logarithm(seat, index, seat.lane), logarithm(seat, seat.lane, index));
        atomicMax(&peaks[2u * owner], own.x);
        atomicMax(&peaks[2u * owner + 1u], own.y);
    }
    workgroupBarrier();
    if counts {
{% for side in range(2) %}
        let below{{side}} = f32(own[{{side}}] - atomicLoad(&peaks[2u * owner + {{side}}u]));
        atomicAdd(&squares[2u * owner + {{side}}u], u32(WHOLE * exp2(below{{side}} * 2.0 / f32(PARTS))));
{% endfor %}
    }
    workgroupBarrier();
    if counts & (seat.lane == index) {
        let shift = better_shift(owner);
        if shift != shifts[owner] { atomicStore(&needed[0], sweep + 1u); }
        shifts[owner] = shift;
        clear_lengths(owner);
    }
    workgroupBarrier();
}

fn run(group: u32, thread: u32) {
    let seat = seat_of(group, thread);
    origins[thread] = seat.lane;
    shifts[thread] = 0;
    clear_lengths(thread);
    atomicStore(&levels[thread], -4 * BIAS);
    if thread == 0u { atomicStore(&needed[0], 0u); }
    workgroupBarrier();
    if !note_links(seat) { atomicStore(&levels[seat.first], FAILED); }
    workgroupBarrier();
    let finite = seat.taken & (atomicLoad(&levels[seat.first]) != FAILED);
    if finite & (seat.lane == 0u) { ranges[seat.first] = set_apart(seat.first); }
    workgroupBarrier();

    let range = select(vec2u(), ranges[seat.first], finite);
    // Stopping early leaves a matrix that is similar all the same.
    for (var sweep = 0u; min(workgroupUniformLoad(&needed[0]), p.max_sweeps) >= sweep; sweep++) {
        for (var index = 0u; index < p.n; index++) { scale_index(seat, range, index, sweep); }
    }

    if finite {
        var highest = -4 * BIAS;
        for (var row = 0u; row < p.n; row++) {
            let x = permuted(seat, row, seat.lane);
            let exponent = exponent_of(x) + shift_of(seat, row, seat.lane);
            highest = select(max(highest, exponent), highest, iszero_{{T}}(x));
        }
        atomicMax(&levels[seat.first], highest);
    }
    workgroupBarrier();
    if seat.taken {
        let scale = select(FAILED, atomicLoad(&levels[seat.first]) - TOP, finite);
        for (var row = 0u; row < p.n; row++) {
            let x = shifted(permuted(seat, row, seat.lane), shift_of(seat, row, seat.lane) - scale);
            work_store(work_cell(seat.matrix, row, seat.lane), where_{{T}}(finite, x, {{T}}()));
        }
        notes_store(origin_note(seat.matrix, seat.lane), i32(origins[thread]));
        notes_store(shift_note(seat.matrix, seat.lane), shifts[thread]);
        if seat.lane == 0u { notes_store(scale_note(seat.matrix), scale); }
    }
}
