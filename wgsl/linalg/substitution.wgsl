// Solves t x = b in place, for a lower triangle t of order at most `p.lanes`. A thread has one row
// of four columns; at each step one row is finished, and the rows below it take it in.
//
// With `exchanges`, t is a panel of an LU, and b has the rows from the panel's first down. They
// move as `moves` says (see lu_panel.wgsl), except in the panel's own columns, which start at
// `p.gap`. Of the other columns, those from there up to `p.solved_end` are solved.
{% set reports = false %}
{% include "linalg/elimination.wgsl" %}

// Steps alternate between two places, so that each needs only one barrier.
var<workgroup> finished: array<{{T}}x4, {{threads // 2}}>;

fn factors_from(row_start: u32, first: u32, end: u32) -> {{T}}x4 {
    var factors = {{T}}x4();
{% for c in range(4) %}
    if first + {{c}}u < end { factors[{{c}}] = t_load(row_start + (first + {{c}}u) * p.t_column); }
{% endfor %}
    return factors;
}

fn run(group: u32, thread: u32) {
    let team = thread / p.lanes;
    let row = thread % p.lanes;
    let item = group * ({{threads}}u / p.lanes) + team;
    let matrix = item / p.quads;
    let column = item % p.quads * 4u;
    let count = select(0u, p.count - column, item < p.items && row < p.order);

{% if exchanges %}
    let start = matrix * p.b_batch + (column + select(0u, p.order, column >= p.gap)) * p.b_column;
    let solves = count > 0u && column >= p.gap && column < p.solved_end;
    var source = row;
    var destination = row;
    if count > 0u {
        source = moves_load(2u * (matrix * p.order + row));
        destination = moves_load(2u * (matrix * p.order + row) + 1u);
    }
    let evicted = select(0u, count, destination >= p.order);
{% else %}
    let start = matrix * p.b_batch + column * p.b_column;
    let solves = count > 0u;
    let source = row;
{% endif %}
    let row_start = matrix * p.t_batch + row * p.t_row;
    let end = select(0u, row, solves);
    var next = factors_from(row_start, 0u, end);
    var x = {{T}}x4();
{% for c in range(4) %}
    if {{c}}u < count { x[{{c}}] = b_load(start + source * p.b_row + {{c}}u * p.b_column); }
{% endfor %}

{% if exchanges %}
    var old = {{T}}x4();
{% for c in range(4) %}
    if {{c}}u < evicted { old[{{c}}] = b_load(start + row * p.b_row + {{c}}u * p.b_column); }
{% endfor %}
    storageBarrier();
{% for c in range(4) %}
    if {{c}}u < evicted { b_store(start + destination * p.b_row + {{c}}u * p.b_column, old[{{c}}]); }
{% endfor %}
{% endif %}
{% if not unit %}
    var diagonal = one_{{T}}();
    if solves { diagonal = t_load(row_start + row * p.t_column); }
    let divisor = prepare_divisor(diagonal);
{% endif %}

    for (var first = 0u; first < p.order; first += 4u) {
        let factors = next;
        next = factors_from(row_start, first + 4u, end);
{% for step in range(4) %}
        if row == first + {{step}}u {
{% if not unit %}
            x = {{T}}x4({% for c in range(4) %}divide_by(x[{{c}}], divisor), {% endfor %});
{% endif %}
            finished[2u * team + {{step % 2}}u] = x;
        }
        workgroupBarrier();
        if first + {{step}}u < end {
            let known = finished[2u * team + {{step % 2}}u];
            x = {{T}}x4({% for c in range(4) %}mad_{{T}}(-factors[{{step}}], known[{{c}}], x[{{c}}]), {% endfor %});
        }
{% endfor %}
    }

{% for c in range(4) %}
    if {{c}}u < count { b_store(start + row * p.b_row + {{c}}u * p.b_column, x[{{c}}]); }
{% endfor %}
}
