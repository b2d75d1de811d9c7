// Diagonalises a matrix that fills the memory of one workgroup; of a Hermitian one, that holds only
// the lower triangle. There is no room for the vectors, so the rotations are written to `history`.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/input.wgsl" %}
{% include "linalg/jacobi/rotation.wgsl" %}
{% set most_tables = largest // 2 %}
{% set most_blocks = most_tables * (most_tables - 1) // 2 if hermitian else most_tables ** 2 %}
{% set shares = range((most_blocks + threads - 1) // threads) %}
{% set rights = "lefts" if hermitian else "rights" %}

var<workgroup> cells: array<{{T}}, {{largest * (largest + 1) // 2 if hermitian else largest ** 2}}>;
var<workgroup> lefts: array<Rotation, {{most_tables}}>;
{% if not hermitian %}
var<workgroup> rights: array<Rotation, {{most_tables}}>;
{% endif %}
var<workgroup> highest: array<atomic<u32>, 1>;
// One more than the last sweep that had work to do.
var<workgroup> needed: array<atomic<u32>, 1>;

{% if hermitian %}
fn cell(row: u32, column: u32) -> u32 {
    let lower = max(row, column);
    return lower * (lower + 1u) / 2u + min(row, column);
}
fn oriented(x: {{T}}, row: u32, column: u32) -> {{T}} {
    return select(x, conjugate(x), row < column);
}
{% else %}
fn cell(row: u32, column: u32) -> u32 { return row * p.order + column; }
fn oriented(x: {{T}}, row: u32, column: u32) -> {{T}} { return x; }
{% endif %}

fn fetch(row: u32, column: u32) -> {{T}} { return oriented(cells[cell(row, column)], row, column); }
fn place(row: u32, column: u32, x: {{T}}) { cells[cell(row, column)] = oriented(x, row, column); }

fn fetch_block(rows: vec2u, columns: vec2u) -> {{T}}x4 {
    return {{T}}x4(
        fetch(rows.x, columns.x),
        fetch(rows.x, columns.y),
        fetch(rows.y, columns.x),
        fetch(rows.y, columns.y),
    );
}

fn load_matrix(matrix: u32, thread: u32) -> u32 {
    if thread == 0u {
        atomicStore(&highest[0], 0u);
        atomicStore(&needed[0], 0u);
    }
    workgroupBarrier();
    var level = 0u;
    for (var k = thread; k < p.n * p.n; k += {{threads}}u) {
        level = max(level, level_of(entry(matrix, k / p.n, k % p.n)));
    }
    atomicMax(&highest[0], level);
    level = workgroupUniformLoad(&highest[0]);
    for (var k = thread; k < p.order * p.order; k += {{threads}}u) {
        let row = k / p.order;
        let column = k % p.order;
        if {{"row >= column" if hermitian else "true"}} {
            place(row, column, scaled(entry(matrix, row, column), level));
        }
    }
    workgroupBarrier();
    return level;
}

fn unsettled(thread: u32, number: u32) -> bool {
    var found = false;
    for (var k = thread; k < p.n * p.n; k += {{threads}}u) {
        let row = k / p.n;
        let column = k % p.n;
        let large = matters(fetch(row, column), fetch(row, row), fetch(column, column));
        found |= large & (row != column);
    }
    if found { atomicStore(&needed[0], number + 1u); }
    return workgroupUniformLoad(&needed[0]) > number;
}

fn choose_rotations(table: u32, turn: u32) {
    let pair = pairing(p.order, turn, table);
    let block = fetch_block(pair, pair);
{% if hermitian %}
    let pivot = hermitian_pivot(block[0], block[2], block[3]);
    place(pair.x, pair.x, block[0] + pivot.shift);
    place(pair.y, pair.y, block[3] - pivot.shift);
    place(pair.y, pair.x, {{T}}());
    lefts[table] = pivot.rotation;
{% else %}
    let rotations = singular_rotations(block);
    lefts[table] = rotations.left;
    rights[table] = rotations.right;
{% endif %}
}

// The two tables whose rows and columns make the k-th 2 x 2 block.
fn tables_of(k: u32) -> vec2u {
{% if hermitian %}
    // With the tables in a circle, each is paired with those up to half way round, so every pair
    // occurs once.
    return vec2u(k % p.tables, (k + k / p.tables + 1u) % p.tables);
{% else %}
    return vec2u(k / p.tables, k % p.tables);
{% endif %}
}

fn rotate_block(tables: vec2u, turn: u32) {
    let rows = pairing(p.order, turn, tables.x);
    let columns = pairing(p.order, turn, tables.y);
    let block = rotated(
        fetch_block(rows, columns), lefts[tables.x], {{rights}}[tables.y], tables.x == tables.y
    );
{% for i, j in ["xx", "xy", "yx", "yy"] %}
    place(rows.{{i}}, columns.{{j}}, block[{{loop.index0}}]);
{% endfor %}
}

fn run(matrix: u32, thread: u32) {
    var level = load_matrix(matrix, thread);
    let blocks = {{"p.tables * (p.tables - 1u) / 2u" if hermitian else "p.tables * p.tables"}};
{% for share in shares %}
    let tables{{share}} = tables_of(thread + {{share * threads}}u);
{% endfor %}
    var turns = 0u;
    for (var number = 0u; unsettled(thread, number); number++) {
        if number == p.max_sweeps {
            // NaN, not a wrong answer, for what failed to converge.
            level = LEVEL_OF_INFINITY;
            break;
        }
        for (var turn = 0u; turn < p.order - 1u; turn++) {
            if thread < p.tables { choose_rotations(thread, turn); }
            workgroupBarrier();
{% for name in ["lefts", "rights"][:sides] %}
            if thread < p.tables {
                let line = (matrix * {{sides}}u + {{loop.index0}}u) * p.max_turns + turns;
                let at = 2u * (line * p.tables + thread);
                history_store(at, {{name}}[thread].sine);
                history_store(at + 1u, from_real({{name}}[thread].deficit));
            }
{% endfor %}
{% for share in shares %}
            if thread + {{share * threads}}u < blocks { rotate_block(tables{{share}}, turn); }
{% endfor %}
            workgroupBarrier();
            turns++;
        }
    }

    if thread < p.n {
        let origin = matrix * {{1 + sides}}u * p.order * p.order;
        work_store(origin + thread * (p.order + 1u), fetch(thread, thread));
    }
    if thread == 0u {
        counters_store(matrix, level);
        counters_store(p.batch + matrix, turns);
    }
}
