// Solves t x = b in place for a lower triangle t, and takes x out of the rows of b below that, if t
// has more rows than columns. A team of `p.lanes` threads has `quads` times four columns.
//
// It goes a block of `p.width` rows at a time. A thread to each row and quad solves the block in
// workgroup memory, and then all update the rows below. Each of those always falls to the same
// thread, which hands it to workgroup memory when its block is next.
//
// With `exchanges`, t is a panel of an LU, and b has the rows from the panel's first down. They
// move as `moves` says (see lu_panel.wgsl), except in the panel's own columns, which start at
// `p.gap`. Of the other columns, those from there up to `p.solved_end` are solved.
{% set reports = false %}
{% include "linalg/elimination.wgsl" %}

// Two blocks for each team: this one and the next.
var<workgroup> blocks: array<{{T}}x4, {{cells}}>;

// Where four columns start, how many of them exist, and how many are solved.
struct Quad { start: u32, count: u32, solved: u32 }

fn quad_of(item: u32, part: u32) -> Quad {
    let column = (item % p.shares * {{quads}}u + part) * 4u;
    let count = select(0u, p.count - column, item < p.items && part < {{quads}}u && column < p.count);
    let start = item / p.shares * p.b_batch + column * p.b_column;
{% if exchanges %}
    if column < p.gap { return Quad(start, count, 0u); }
    return Quad(start + p.order * p.b_column, count, select(0u, count, column < p.solved_end));
{% else %}
    return Quad(start, count, count);
{% endif %}
}

fn load_row(start: u32, row: u32, count: u32) -> {{T}}x4 {
    var x = {{T}}x4();
{% for c in range(live) %}
    if {{c}}u < count { x[{{c}}] = b_load(start + row * p.b_row + {{c}}u * p.b_column); }
{% endfor %}
    return x;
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

// The solver's row of the block that starts at `first`.
{% macro fetch_factors(first) %}
    reach = select(0u, own, solver.solved > 0u && {{first}} + own < p.order);
    row_start = t_start + ({{first}} + own) * p.t_row + {{first}} * p.t_column;
{% for k in range(width) %}
    if {{k}}u < reach { factor{{k}} = t_load(row_start + {{k}}u * p.t_column); }
{% endfor %}
{% if not unit %}
    diagonal = one_{{T}}();
    if solver.solved > 0u && {{first}} + own < p.order { diagonal = t_load(row_start + own * p.t_column); }
{% endif %}
{% endmacro %}

fn run(group: u32, thread: u32) {
    let team = thread / p.lanes;
    let lane = thread % p.lanes;
    let item = group * ({{threads}}u / p.lanes) + team;
    let t_start = item / p.shares * p.t_batch;
    let size = p.width * {{quads}}u;
    var block = 2u * team * size;

    let own = lane % p.width;
    let part = lane / p.width;
    let solver = quad_of(item, part);
    var reach: u32;
    var row_start: u32;
    var diagonal: {{T}};
{% for k in range(width) %}
    var factor{{k}}: {{T}};
{% endfor %}
{{fetch_factors("0u")}}

{% if exchanges %}
    {
        let row = lane % p.span;
        let quad = quad_of(item, lane / p.span);
        let count = select(0u, quad.count, row < p.order);
        var source = row;
        var destination = row;
        if count > 0u {
            source = moves_load(2u * (item / p.shares * p.order + row));
            destination = moves_load(2u * (item / p.shares * p.order + row) + 1u);
        }
        let old = load_row(quad.start, row, count);
        let arrived = load_row(quad.start, source, count);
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
        blocks[block + own * {{quads}}u + part] = load_row(solver.start, own, solver.solved);
    }
{% endif %}

{% for q in range(quads) %}
    let quad{{q}} = quad_of(item, {{q}}u);
{% endfor %}
    let has_work = ({% for q in range(quads) %}quad{{q}}.solved{{"" if loop.last else " | "}}{% endfor %}) != 0u;
    for (var first = 0u; first < p.order; first += p.width) {
        let steps = min(p.width, p.order - first);
        let stop = first + steps;
        workgroupBarrier();
        var x = {{T}}x4();
        if solver.solved > 0u && own < steps { x = blocks[block + own * {{quads}}u + part]; }
{% if not unit %}
        let divisor = prepare_divisor(diagonal);
{% endif %}
        for (var done = 0u; done < steps; done += 4u) {
{% for k in range(4) %}
            if own == done + {{k}}u && part < {{quads}}u {
                blocks[block + own * {{quads}}u + part] = {{"x" if unit else each("divide_by(x[C], divisor)")}};
            }
            workgroupBarrier();
            if done + {{k}}u < reach { x = less_product(x, factor{{k}}, blocks[block + (done + {{k}}u) * {{quads}}u + part]); }
{% endfor %}
            // Rotating the registers saves unrolling the loop.
{% for k in range(4, width) %}
            factor{{k - 4}} = factor{{k}};
{% endfor %}
        }
{{fetch_factors("stop")}}
{% if exchanges %}
        storageBarrier();
{% endif %}

        let next_block = (4u * team + 1u) * size - block;
        let turn = p.lanes * {{rows}}u;
        for (var top = first / turn * turn; top < p.height; top += turn) {
            // Rows past the edge repeat the last, and their results are not stored.
{% for r in range(rows) %}
            let row{{r}} = top + lane / 32u * {{32 * rows}}u + lane % 32u + {{32 * r}}u;
            let is_below{{r}} = row{{r}} >= stop && row{{r}} < p.height;
            let at{{r}} = t_start + min(row{{r}}, p.height - 1u) * p.t_row;
{% for q in range(quads) %}
            let old{{r}}_{{q}} = load_row(quad{{q}}.start, row{{r}}, select(0u, quad{{q}}.solved, is_below{{r}}));
            var change{{r}}_{{q}} = {{T}}x4();
{% endfor %}
{% endfor %}
            let terms = select(0u, steps, has_work && row{{rows - 1}} >= stop && row0 < p.height);
            for (var done = 0u; done < terms; done += {{depth}}u) {
{% for k in range(depth) %}
                let step{{k}} = min(done + {{k}}u, steps - 1u);
{% for r in range(rows) %}
                let entry{{r}}_{{k}} = where_{{T}}(done + {{k}}u < steps, t_load(at{{r}} + (first + step{{k}}) * p.t_column), {{T}}());
{% endfor %}
{% endfor %}
                // Terms past the block's end are products of zeros.
{% for k in range(depth) %}
{% for q in range(quads) %}
                var known{{k}}_{{q}} = {{T}}x4();
                if done + {{k}}u < steps { known{{k}}_{{q}} = blocks[block + step{{k}} * {{quads}}u + {{q}}u]; }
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
