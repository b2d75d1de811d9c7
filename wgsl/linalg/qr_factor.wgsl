// Householder QR of each tile of a panel. R replaces the tile's first rows, and the reflectors go
// to `vectors` and `taus`. The columns were scaled beforehand, so no square overflows, and one
// that underflows is far below the rounding error of its column.
{% include "linalg/qr_tile.wgsl" %}
{% include "linalg/reflector.wgsl" %}
{% from "linalg/qr_tile.jinja" import load_column, dot_column, add_to_column, sum_shares %}
{# Only these registers can hold a row of R. #}
{% set top = [registers, (max_width + lanes - 1) // lanes] | min %}

// The pivot column below the diagonal, as cells; the pivot row; each thread's share of a product.
var<workgroup> tail: array<{{T}}x4, {{threads}}>;
var<workgroup> pivot_row: array<{{T}}, {{threads}}>;
var<workgroup> shares: array<{{T}}, {{threads}}>;

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let tile_row = seat.team % p.tiles * {{lanes * registers}}u;
    let first_row = tile_row + seat.lane;
    let start = seat.team / p.tiles * p.matrix_stride + p.corner + seat.column;
    let end = select(0u, p.rows, seat.working && seat.column < p.columns);
{{load_column(T, "a", registers, lanes, "start", "first_row", "end")}}

    for (var j = 0u; j < p.steps; j++) {
        if seat.working && seat.column == j {
{% for q in range(registers // 4) %}
            tail[seat.base + {{q * lanes}}u + seat.lane] = {{T}}x4(
{% for k in range(4 * q, 4 * q + 4) %}
                {{"select(%s(), a%d, seat.lane + %du > j)" % (T, k, k * lanes) if k < top else "a%d" % k}},
{% endfor %}
            );
{% endfor %}
        }
        workgroupBarrier();

{% for q in range(registers // 4) %}
        let v{{q}} = tail[seat.base + {{q * lanes}}u + seat.lane];
{% endfor %}
        let cell = tail[thread];
{{dot_column(T, "a", registers)}}
        shares[thread] = a_dot;
        let holds_pivot_row = seat.working && seat.lane == j % {{lanes}}u;
        if holds_pivot_row {
            var entry = a0;
{% for k in range(1, top) %}
            entry = select(entry, a{{k}}, j / {{lanes}}u == {{k}}u);
{% endfor %}
            pivot_row[seat.base + seat.column] = entry;
        }
        workgroupBarrier();

        let h = reflector_for(pivot_row[seat.base + j], real_{{T}}({{sum_shares("seat.base + j", lanes)}}));
        let entry = pivot_row[seat.base + seat.column];
        let product = mad_{{T}}(conjugate(h.scale), {{sum_shares("seat.base + seat.column", lanes)}}, entry);
        let change = -times(conjugate(h.tau), product);
        let factor = times(h.scale, change);
{{add_to_column(T, "a", registers, "factor")}}

        if holds_pivot_row && tile_row + j < end {
            let diagonal_or_zero = where_{{T}}(seat.column == j, h.beta, {{T}}());
            matrix_store(start + row_start(tile_row + j), where_{{T}}(seat.column > j, entry + change, diagonal_or_zero));
        }
        if seat.working && seat.member < p.cells {
            let record = seat.team * p.steps + j;
            let row = seat.member / {{lanes}}u * {{4 * lanes}}u + seat.member % {{lanes}}u;
            vectors_store4(4u * (record * p.cells + seat.member), {{T}}x4(
{% for i in range(4) %}
                select(times(h.scale, cell[{{i}}]), one_{{T}}(), row + {{i * lanes}}u == j),
{% endfor %}
            ));
            if seat.member == 0u { taus_store(record, h.tau); }
        }
    }

    // The next level reads a whole block from each tile. A row is stored by the lane that read it.
    for (var row = seat.lane; row < 1u << p.block_bits; row += {{lanes}}u) {
        if row >= p.steps && tile_row + row < end { matrix_store(start + row_start(tile_row + row), {{T}}()); }
    }
}
