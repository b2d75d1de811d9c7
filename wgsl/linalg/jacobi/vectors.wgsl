// Applies the history that whole.wgsl wrote to an identity, which gives the adjoint of the vectors.
// Its columns are independent, so a workgroup takes p.width of them, a thread to a pair of rows.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/rotation.wgsl" %}
{# The rotations fetched at once, since a fetch takes as long as several turns. #}
{% set ahead = 8 %}

var<workgroup> cells: array<{{T}}, {{2 * threads}}>;

fn recalled(sheet: u32, turn: u32, table: u32) -> Rotation {
    let at = 2u * ((sheet * p.max_turns + turn) * p.tables + table);
    return Rotation(history_load(at), real_{{T}}(history_load(at + 1u)));
}

fn run(group: u32, thread: u32) {
    let sheet = group / p.strips;
    let matrix = sheet / p.sides;
    let table = thread % p.tables;
    let column = group % p.strips * p.width + thread / p.tables;
    let taken = (thread / p.tables < p.width) & (column < p.order);
    let first = thread / p.tables * p.order;
    let own = vec2u(table, table + p.tables);
    if taken {
{% for row in "xy" %}
        cells[first + own.{{row}}] = select({{T}}(), one_{{T}}(), own.{{row}} == column);
{% endfor %}
    }
    workgroupBarrier();

    let turns = counters_load(p.batch + matrix);
    var turn = 0u;
    for (var done = 0u; done < turns; done += {{ahead}}u) {
{% for k in range(ahead) %}
        let g{{k}} = mirrored(recalled(sheet, min(done + {{k}}u, turns - 1u), table));
{% endfor %}
{% for k in range(ahead) %}
        if taken & (done + {{k}}u < turns) {
            let rows = pairing(p.order, turn, table) + first;
            let x = cells[rows.x];
            let y = cells[rows.y];
            cells[rows.x] = x + change_first(g{{k}}, x, y);
            cells[rows.y] = y + change_second(g{{k}}, x, y);
        }
        turn = select(turn + 1u, 0u, turn + 2u == p.order);
        workgroupBarrier();
{% endfor %}
    }

    if taken {
        // Each matrix's layers start with the matrix itself.
        let at = ((sheet + matrix + 1u) * p.order + own) * p.order + column;
{% for row in "xy" %}
        work_store(at.{{row}}, cells[first + own.{{row}}]);
{% endfor %}
    }
}
