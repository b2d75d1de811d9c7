// Multiplies the rows of each tile by that tile's Q, or by its adjoint. A team takes a strip of
// `span` columns to a thread. Workgroup memory is in two halves, so a reflector costs one barrier.
{% include "linalg/qr_tile.wgsl" %}
{% from "linalg/qr_tile.jinja" import load_column, dot_column, add_to_column, sum_shares %}

var<workgroup> staged: array<{{T}}x4, {{2 * threads}}>;
var<workgroup> shares: array<{{T}}, {{2 * span * threads}}>;

// Q is the product of the reflectors in order, so its last acts first. Turns past the end repeat.
fn record_at(tile: u32, turn: u32) -> u32 {
    let j = min(turn, p.steps - 1u);
    return tile * p.steps + select(p.steps - 1u - j, j, p.adjoint != 0u);
}

fn fetch_cell(seat: Seat, tile: u32, turn: u32) -> {{T}}x4 {
    if seat.member >= p.cells { return {{T}}x4(); }
    return vectors_load4(4u * (record_at(tile, turn) * p.cells + seat.member));
}

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let tile = select(0u, seat.team / p.strips, seat.working);
    let first_row = tile % p.tiles * {{lanes * registers}}u + seat.lane;
    let column = seat.team % p.strips * {{span}}u * p.team_width + seat.column;
    staged[thread] = fetch_cell(seat, tile, 0u);
    var next_cell = fetch_cell(seat, tile, 1u);
    var next_tau = taus_load(record_at(tile, 0u));
{% for c in range(span) %}
    let start{{c}} = tile / p.tiles * p.matrix_stride + p.corner + column + {{c}}u * p.team_width;
    let end{{c}} = select(0u, p.rows, seat.working && column + {{c}}u * p.team_width < p.columns);
{{load_column(T, "abcd"[c], registers, lanes, "start%d" % c, "first_row", "end%d" % c)}}
{% endfor %}
    workgroupBarrier();

    for (var turn = 0u; turn < p.steps; turn++) {
        let half = turn % 2u * {{threads}}u;
{% for q in range(registers // 4) %}
        let v{{q}} = staged[half + seat.base + {{q * lanes}}u + seat.lane];
{% endfor %}
{% for c in range(span) %}
{{dot_column(T, "abcd"[c], registers)}}
        shares[{{2 * c * threads}}u + half + thread] = {{"abcd"[c]}}_dot;
{% endfor %}
        let tau = select(next_tau, conjugate(next_tau), p.adjoint != 0u);
        staged[{{threads}}u - half + thread] = next_cell;
        next_cell = fetch_cell(seat, tile, turn + 2u);
        next_tau = taus_load(record_at(tile, turn + 1u));
        workgroupBarrier();

{% for c in range(span) %}
        let at{{c}} = {{2 * c * threads}}u + half + seat.base + seat.column;
        let factor{{c}} = -times(tau, {{sum_shares("at%d" % c, lanes)}});
{{add_to_column(T, "abcd"[c], registers, "factor%d" % c)}}
{% endfor %}
    }

    // Adding the hidden zero makes the compiler recompute the positions, which saves registers.
    let row = first_row + hidden_zero;
{% for k in range(registers) %}
{% for c in range(span) %}
    if row + {{k * lanes}}u < end{{c}} { matrix_store(start{{c}} + row_start(row + {{k * lanes}}u), {{"abcd"[c]}}{{k}}); }
{% endfor %}
{% endfor %}
}
