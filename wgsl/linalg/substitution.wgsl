// Solves t x = b in place for a lower triangle t, and takes x out of the rows of b below that, if t
// has more rows than columns. A team of `p.lanes` threads has `quads` times four columns.
//
// It goes a block of `p.width` rows at a time. A thread to each row and quad solves the block in
// workgroup memory, and then all update the rows below. Each of those always falls to the same
// thread, which hands it to workgroup memory when its block is next.
//
// With `exchanges`, t is a panel of an LU, and b has the rows from the panel's first down. They
// move as `moves` says (see lu_panel.wgsl), except in the panel's own columns, which start at
// `p.gap`. Of the other columns, those from there up to `p.solved_end` are solved, by the first
// `p.solving` teams of each matrix. The later teams only move rows, of as many columns as they can.
{% set reports = false %}
{% include "linalg/elimination.wgsl" %}

// Two blocks for each team: this one and the next.
var<workgroup> blocks: array<{{T}}x4, {{cells}}>;
// For each row, its first three entries in the four columns around the diagonal, and its diagonal.
var<workgroup> corners: array<{{T}}x4, {{cells // 2 // quads}}>;

// Where four columns start, the last that exists, how many are this team's, and how many it solves.
struct Quad { start: u32, last: u32, count: u32, solved: u32 }

fn quad_of(item: u32, part: u32) -> Quad {
    let share = item % p.shares;
{% if exchanges %}
    let solves = share < p.solving;
    let other = ((share - p.solving) * (p.lanes / p.span) + part) * 4u;
    let wanted = select(other + select(0u, p.solved_end - p.gap, other >= p.gap), p.gap + (share * {{quads}}u + part) * 4u, solves);
    let exists = select(wanted < p.count, part < {{quads}}u && wanted < p.solved_end, solves);
{% else %}
    let solves = true;
    let wanted = (share * {{quads}}u + part) * 4u;
    let exists = part < {{quads}}u && wanted < p.count;
{% endif %}
    let column = min(wanted, (p.count - 1u) & ~3u);
    let last = min(3u, p.count - 1u - column);
    let count = select(0u, last + 1u, item < p.items && exists);
    let place = column{{" + select(0u, p.order, column >= p.gap)" if exchanges else ""}};
    let start = min(item, p.items - 1u) / p.shares * p.b_batch + place * p.b_column;
    return Quad(start, last, count, select(0u, count, solves));
}

// Places past an edge repeat the last, so that no branch guards a load.
fn load_row(quad: Quad, row: u32) -> {{T}}x4 {
    let start = quad.start + min(row, p.b_rows - 1u) * p.b_row;
    return {{T}}x4({% for c in range(4) %}{{"b_load(start + min(%du, quad.last) * p.b_column)" % c if c < live else T ~ "()"}}, {% endfor %});
}

fn store_row(start: u32, row: u32, count: u32, x: {{T}}x4) {
{% for c in range(live) %}
    if {{c}}u < count { b_store(start + row * p.b_row + {{c}}u * p.b_column, x[{{c}}]); }
{% endfor %}
}

{# A quad of an expression in C, which is each column that may exist. #}
{% macro each(expression) -%}
{{T}}x4({% for c in range(4) %}{{expression.replace("[C]", "[%d]" % c) if c < live else T ~ "()"}}, {% endfor %})
{%- endmacro %}

fn less_product(x: {{T}}x4, factor: {{T}}, known: {{T}}x4) -> {{T}}x4 {
    return {{each("mad_%s(-factor, known[C], x[C])" % T)}};
}

{% if not unit %}
fn quotient(x: {{T}}x4, diagonal: {{T}}) -> {{T}}x4 {
    let divisor = prepare_divisor(diagonal);
    return {{each("divide_by(x[C], divisor)")}};
}
{% endif %}

fn run(group: u32, thread: u32) {
    let team = thread / p.lanes;
    let lane = thread % p.lanes;
    let item = group * ({{threads}}u / p.lanes) + team;
    let matrix = min(item, p.items - 1u) / p.shares;
    let t_start = matrix * p.t_batch;
    let size = p.width * {{quads}}u;
    var block = 2u * team * size;

    let own = lane % p.width;
    let part = lane / p.width;
    let solver = quad_of(item, part);

{% if exchanges %}
    {
        let row = lane % p.span;
        let quad = quad_of(item, lane / p.span);
        let count = select(0u, quad.count, row < p.order);
        var destination = 0u;
        var old: {{T}}x4;
        var arrived: {{T}}x4;
        if count > 0u {
            let source = moves_load(2u * (matrix * p.order + row));
            destination = moves_load(2u * (matrix * p.order + row) + 1u);
            old = load_row(quad, row);
            arrived = load_row(quad, source);
        }
        storageBarrier();
        store_row(quad.start, destination, select(0u, count, destination >= p.order), old);
        if row < p.width && quad.solved > 0u {
            blocks[block + row * {{quads}}u + lane / p.span] = arrived;
        } else {
            store_row(quad.start, row, count, arrived);
        }
    }
{% else %}
    if solver.solved > 0u && own < p.order {
        blocks[block + own * {{quads}}u + part] = load_row(solver, own);
    }
{% endif %}

{% for q in range(quads) %}
    let quad{{q}} = quad_of(item, {{q}}u);
{% endfor %}
    let has_work = ({% for q in range(quads) %}quad{{q}}.solved{{"" if loop.last else " | "}}{% endfor %}) != 0u;
    for (var first = 0u; first < p.order; first += p.width) {
        let steps = min(p.width, p.order - first);
        let stop = first + steps;
        let solves = solver.solved > 0u && own < steps;
        let reach = select(0u, own, solves);
        let cell = block + own * {{quads}}u + part;
        var diagonal = {{T}}();
{% for k in range(width) %}
        var factor{{k}} = {{T}}();
{% endfor %}
        if solves {
            let row_start = t_start + (first + own) * p.t_row + first * p.t_column;
{% for k in range(width) %}
            factor{{k}} = t_load(row_start + min({{k}}u, own) * p.t_column);
{% endfor %}
{% if not unit %}
            diagonal = t_load(row_start + own * p.t_column);
{% endif %}
        }
        workgroupBarrier();
        var x = {{T}}x4();
        if solves { x = blocks[cell]; }

        // `corner` rows take one barrier, since each thread solves their corner of t for itself.
        for (var done = 0u; done < steps; done += {{corner}}u) {
            if solves && own / {{corner}}u * {{corner}}u == done {
                blocks[cell] = x;
                if part == 0u { corners[team * p.width + own] = {{T}}x4(factor0, factor1, factor2, diagonal); }
            }
            workgroupBarrier();
            if done < reach {
{% for k in range(corner) %}
                let corner{{k}} = corners[team * p.width + done + {{k}}u];
                var y{{k}} = blocks[block + (done + {{k}}u) * {{quads}}u + part];
{% endfor %}
{% for k in range(corner) %}
{% if not unit %}
                y{{k}} = quotient(y{{k}}, corner{{k}}[3]);
{% endif %}
{% for later in range(k + 1, corner) %}
                y{{later}} = less_product(y{{later}}, corner{{later}}[{{k}}], y{{k}});
{% endfor %}
                if done + {{k}}u < reach { x = less_product(x, factor{{k}}, y{{k}}); }
{% endfor %}
            }
            // Rotating the registers saves unrolling the loop.
{% for k in range(corner, width) %}
            factor{{k - corner}} = factor{{k}};
{% endfor %}
        }
        workgroupBarrier();
        if solves { blocks[cell] = {{"x" if unit else "quotient(x, diagonal)"}}; }
        workgroupBarrier();
{% if exchanges %}
        storageBarrier();
{% endif %}

        let next_block = (4u * team + 1u) * size - block;
        let turn = p.lanes * {{rows}}u;
        // FXC refuses the barriers above if the length of this loop varies.
        let end = {{"p.height" if fxc else "select(0u, p.height, has_work)"}};
        for (var top = first / turn * turn; top < end; top += turn) {
            // Rows past the edge repeat the last, and their results are not stored.
{% for r in range(rows) %}
            let row{{r}} = top + lane / 32u * {{32 * rows}}u + lane % 32u + {{32 * r}}u;
            let at{{r}} = t_start + min(row{{r}}, p.height - 1u) * p.t_row;
{% for q in range(quads) %}
            let old{{r}}_{{q}} = load_row(quad{{q}}, row{{r}});
            var change{{r}}_{{q}} = {{T}}x4();
{% endfor %}
{% endfor %}
            let terms = select(0u, steps, has_work && row{{rows - 1}} >= stop && max(row0, stop) < p.height);
            for (var done = 0u; done < terms; done += {{depth}}u) {
                // Terms past the block's end repeat the last, times zero.
{% for k in range(depth) %}
                let step{{k}} = min(done + {{k}}u, steps - 1u);
{% for r in range(rows) %}
                let entry{{r}}_{{k}} = where_{{T}}(done + {{k}}u < steps, t_load(at{{r}} + (first + step{{k}}) * p.t_column), {{T}}());
{% endfor %}
{% endfor %}
{% for k in range(depth) %}
{% for q in range(quads) %}
                let known{{k}}_{{q}} = blocks[block + step{{k}} * {{quads}}u + {{q}}u];
{% for r in range(rows) %}
                change{{r}}_{{q}} = less_product(change{{r}}_{{q}}, entry{{r}}_{{k}}, known{{k}}_{{q}});
{% endfor %}
{% endfor %}
{% endfor %}
            }
{% for r in range(rows) %}
{% for q in range(quads) %}
            {
                var value = {{each("old%d_%d[C] + change%d_%d[C]" % (r, q, r, q))}};
                if row{{r}} >= first && row{{r}} < stop { value = blocks[block + (row{{r}} - first) * {{quads}}u + {{q}}u]; }
                if row{{r}} >= stop && row{{r}} < min(stop + p.width, p.order) {
                    blocks[next_block + (row{{r}} - stop) * {{quads}}u + {{q}}u] = value;
                } else {
                    store_row(quad{{q}}.start, row{{r}}, select(0u, quad{{q}}.solved, row{{r}} >= first && row{{r}} < p.height), value);
                }
            }
{% endfor %}
{% endfor %}
        }
        block = next_block;
    }
}
