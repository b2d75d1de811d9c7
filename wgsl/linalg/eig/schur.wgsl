// The shifted QR iteration, which takes Hessenberg matrices to Schur form. A complex matrix takes
// single shifts, and ends triangular. A real one takes double shifts, and may keep blocks of order
// 2.
{% include "linalg/eig/common.wgsl" %}
{% include "linalg/eig/reflections.wgsl" %}
{% include "linalg/eig/pair.wgsl" %}
{% set reach = 3 if T == R else 2 %}
{% set tail = range(1, reach) %}

// After this many sweeps with no deflation, an exceptional shift breaks the cycle.
const PATIENCE = 10u;
// A bit to a thread: whether its row starts a block, with a zero left of the diagonal.
var<workgroup> cuts: array<atomic<u32>, 2>;
// The turn at which the longest of the present sweeps ends.
var<workgroup> horizon: array<atomic<u32>, 1>;

// The first and last rows of the lowest block that is too large; they are equal if there is none.
var<private> low: u32;
var<private> high: u32;
var<private> fruitless: u32;
// The column that the next reflection shortens.
struct Bulge { {% for k in range(reach) %}x{{k}}: {{T}}, {% endfor %} }
var<private> bulge: Bulge;

fn size_at(seat: Seat, row: u32, column: u32) -> {{R}} { return size_{{T}}(entry(seat, row, column)); }

// The test of Ahues and Tisseur, which keeps the small eigenvalues of a graded matrix.
fn is_negligible(seat: Seat, k: u32) -> bool {
    let below = size_at(seat, k, k - 1u);
    let above = size_at(seat, k - 1u, k);
    let own = size_at(seat, k, k);
    let gap = size_{{T}}(entry(seat, k - 1u, k - 1u) - entry(seat, k, k));
    var around = own + size_at(seat, k - 1u, k - 1u);
    if around == 0.0 {
        if k >= 2u { around = size_at(seat, k - 1u, k - 2u); }
        if k + 1u < p.n { around += size_at(seat, k + 1u, k); }
    }
    let level = level_of(max(max(below, above), max(own, gap)));
    let coupling = min(below, above) * lowered_{{R}}(max(below, above), level);
    let allowed = min(own, gap) * lowered_{{R}}(max(own, gap), level) * epsilon();
    // If a block does not converge, the tolerance is relaxed to that of the whole matrix.
    let stuck = (fruitless > 5u * PATIENCE) & (k > low) & (k <= high);
    let least = select(negligible_size(), power_of_two_{{R}}(TOP - DIGITS), stuck);
    return (below <= least) | ((below <= epsilon() * around) & (coupling <= max(allowed, least)));
}

// The last of the bits before `end` that is set, or -1.
fn last_before(bits: vec2u, end: u32) -> i32 {
    let partly = (1u << (end & 31u)) - 1u;
    let lower = bits.x & select(partly, ~0u, end >= 32u);
    let upper = bits.y & select(select(0u, partly, end >= 32u), ~0u, end >= 64u);
    return select(i32(firstLeadingBit(lower)), 32 + i32(firstLeadingBit(upper)), upper != 0u);
}

fn find_block(seat: Seat) {
    let starts = vec2u(atomicLoad(&cuts[0]), atomicLoad(&cuts[1]));
{% if T == R %}
    let ends = ~(starts | vec2u(starts.x << 1u, (starts.y << 1u) | (starts.x >> 31u)));
{% else %}
    let ends = ~starts;
{% endif %}
    let last = u32(max(last_before(ends, seat.first + p.n) - i32(seat.first), 0));
    fruitless = select(1u, fruitless + 1u, last == high);
    high = last;
    low = u32(last_before(starts, seat.first + last + 1u)) - seat.first;
}

// The first column of the block less its shift, or of the product for its two shifts.
fn first_bulge(seat: Seat) -> Bulge {
    let is_made_up = fruitless % PATIENCE == 0u;
    let at_bottom = fruitless % (2u * PATIENCE) == 0u;
    let corner = select(low, high, at_bottom);
    let edge = select(low + {{reach - 1}}u, high, at_bottom);
    let spread = size_at(seat, edge, edge - 1u){{" + size_at(seat, edge - 1u, edge - 2u)" if T == R}};
    let made_up = entry(seat, corner, corner) + {{T}}_from_{{R}}(0.75 * spread);
    let pair = pair_of(
        entry(seat, high - 1u, high - 1u),
        entry(seat, high - 1u, high),
        entry(seat, high, high - 1u),
        entry(seat, high, high),
    );
    let shift = where_{{T}}(is_made_up, made_up, pair.near);
    let head = opaque_{{T}}(entry(seat, low, low) - shift);
    let below = entry(seat, low + 1u, low);
{% if T == R %}
    let imaginary = select(pair.offset.y, {{0.4375 ** 0.5}} * spread, is_made_up);
    let level = level_of(max(max(abs(head), imaginary), abs(below)));
    let link = lowered_{{R}}(below, level);
    let square = head * lowered_{{R}}(head, level) + imaginary * lowered_{{R}}(imaginary, level);
    return Bulge(
        link * entry(seat, low, low + 1u) + square,
        link * (head + opaque_{{R}}(entry(seat, low + 1u, low + 1u) - shift)),
        link * entry(seat, low + 2u, low + 1u),
    );
{% else %}
    return Bulge(head, below);
{% endif %}
}

// Deflates the matrices where it can, and prepares their sweeps. Gives the steps of the longest.
fn plan_sweeps(seat: Seat, turn: u32) -> u32 {
    let thread = seat.first + seat.lane;
    var is_cut = seat.lane == 0u;
    if seat.taken & !is_cut { is_cut = is_negligible(seat, seat.lane); }
    if is_cut { atomicOr(&cuts[thread / 32u], 1u << (thread & 31u)); }
    share_entries();
    if seat.taken {
        if is_cut & (seat.lane > 0u) { set_entry(seat, seat.lane, seat.lane - 1u, {{T}}()); }
        find_block(seat);
        if low < high { bulge = first_bulge(seat); }
        if seat.lane == 0u { atomicMax(&horizon[0], turn + high - low); }
    }
    share_entries();
    return max(workgroupUniformLoad(&horizon[0]), turn) - turn;
}

// `count` of the entries from `k` on take part: a real sweep ends with a reflection of two.
{% for name, matrix, at in [("column", "entry", "k + %du, seat.lane"), ("row", "entry", "seat.lane, k + %du"), ("basis", "basis", "seat.lane, k + %du")][:2 + vectors] %}
{% set inward, outward = ("conj_" ~ T, "") if name == "column" else ("", "conj_" ~ T) %}
fn reflect_{{name}}(seat: Seat, k: u32, v: Bulge, tau: {{T}}) {
    let x0 = {{matrix}}(seat, {{at % 0}});
    let x1 = {{matrix}}(seat, {{at % 1}});
    var sum = mad_{{T}}({{inward}}(v.x1), x1, x0);
{% if T == R %}
    var x2 = {{T}}();
    if k + 1u < high { x2 = {{matrix}}(seat, {{at % 2}}); }
    sum = mad_{{T}}(v.x2, x2, sum);
{% endif %}
    sum = negative_{{T}}(multiply_{{T}}({{inward}}(tau), sum));
    set_{{matrix}}(seat, {{at % 0}}, x0 + sum);
    set_{{matrix}}(seat, {{at % 1}}, mad_{{T}}({{outward}}(v.x1), sum, x1));
{% if T == R %}
    if k + 1u < high { set_{{matrix}}(seat, {{at % 2}}, mad_{{T}}(v.x2, sum, x2)); }
{% endif %}
}
{% endfor %}

// Moves the bulge from column k - 1 to column k.
fn chase(seat: Seat, k: u32) {
    var reflects = false;
    var v = Bulge();
    var tau = {{T}}();
    var kept = {{T}}();
    if k < high {
        if k > low {
            bulge = Bulge(entry(seat, k, k - 1u), entry(seat, k + 1u, k - 1u){{", 0.0" if T == R}});
{% if T == R %}
            if k + 1u < high { bulge.x2 = entry(seat, k + 2u, k - 1u); }
{% endif %}
        }
        let largest = {{"max(abs(bulge.x1), abs(bulge.x2))" if T == R else "size_%s(bulge.x1)" % T}};
        let level = level_of(max(largest, size_{{T}}(bulge.x0)));
{% for k in range(reach) %}
        let x{{k}} = lowered_{{T}}(bulge.x{{k}}, level);
{% endfor %}
        let reflector = reflector_of(x0, {% for k in tail %}{{" + " if k > 1}}norm_{{T}}(x{{k}}){% endfor %});
{% for k in tail %}
        v.x{{k}} = multiply_{{T}}(x{{k}}, reflector.factor);
{% endfor %}
        tau = reflector.tau;
        reflects = largest >= power_of_two_{{R}}(1 - BIAS);
        kept = where_{{T}}(reflects, {{T}}_from_{{R}}(reflector.length * power_of_two_{{R}}(level)), bulge.x0);
    }
    if reflects & (seat.lane >= k) { reflect_column(seat, k, v, tau); }
    share_entries();
    if (k > low) & (k < high) & (seat.lane >= k) & (seat.lane <= min(high, k + {{reach - 1}}u)) {
        set_entry(seat, seat.lane, k - 1u, where_{{T}}(seat.lane == k, kept, {{T}}()));
    }
    if reflects {
        if seat.lane <= min(high, k + {{reach}}u) { reflect_row(seat, k, v, tau); }
{% if vectors %}
        reflect_basis(seat, k, v, tau);
{% endif %}
    }
    share_entries();
}

fn run(group: u32, thread: u32) {
    let seat = seat_of(group, thread);
    if thread < 2u { atomicStore(&cuts[thread], 0u); }
    if thread == 0u { atomicStore(&horizon[0], 0u); }
    take_matrix(seat);
    var turn = 0u;
    loop {
        let steps = plan_sweeps(seat, turn);
        if (steps == 0u) | (turn >= p.max_turns) { break; }
        for (var step = 0u; step < steps; step++) { chase(seat, low + step); }
        // Each loop's last test counts as a turn too.
        turn += steps + 2u;
    }
    give_matrix(seat);
    if (low < high) & (seat.lane == 0u) { notes_store(scale_note(seat.matrix), FAILED); }
}
