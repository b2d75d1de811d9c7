// Sweeps of two-sided Jacobi rotations over matrices in workgroup memory, a thread to a 2 x 2
// block.
// The includer defines `tables()`, half of a matrix's even order, and `resident()`, how many
// matrices a workgroup holds.
{% include "linalg/jacobi/rotation.wgsl" %}
{% from "linalg/jacobi/each.jinja" import each %}

// Layer 0 is the matrices. The next `sides` layers are the adjoints of the accumulated left and
// right rotations, less the identity: a small rotation then makes a small rounding error.
const LAYER = {{4 * threads}}u;
var<workgroup> cells: array<{{T}}, {{(1 + sides) * 4 * threads}}>;
var<workgroup> lefts: array<Rotation, {{threads // 2}}>;
{% set rights = "lefts" if hermitian else "rights" %}
{% if not hermitian %}
var<workgroup> rights: array<Rotation, {{threads // 2}}>;
{% endif %}
// One more than the last sweep that had work to do.
var<workgroup> needed: array<atomic<u32>, 1>;

struct Seat { matrix: u32, i: u32, j: u32, taken: bool }

fn seat_of(thread: u32) -> Seat {
    let line = thread / tables();
    let matrix = line / tables();
    return Seat(matrix, line % tables(), thread % tables(), matrix < resident());
}

fn cell(matrix: u32, row: u32, column: u32) -> u32 {
    let at = (matrix * 2u * tables() + row) * 2u * tables() + column;
{% if fxc %}
    return at;
{% else %}
    // Neighbouring rows of 32 would otherwise meet in the same banks.
    return at ^ ((at >> 1u) & 16u);
{% endif %}
}

// Outside a sweep, a thread has the same place in each quarter of its matrix.
fn corner(seat: Seat, quarter: u32) -> vec2u {
    return vec2u(seat.i + quarter / 2u * tables(), seat.j + quarter % 2u * tables());
}

fn begin(thread: u32, seat: Seat, entries: {{T}}x4) {
    if thread == 0u { atomicStore(&needed[0], 0u); }
    if seat.taken {
        var rest = entries;
{% call each("quarter", 4, fxc) %}
        let at = corner(seat, quarter);
        let index = cell(seat.matrix, at.x, at.y);
        cells[index] = rest[0];
        rest = {{T}}x4(rest[1], rest[2], rest[3], rest[3]);
{% for layer in range(1, 1 + sides) %}
        cells[index + {{layer}}u * LAYER] = {{T}}();
{% endfor %}
{% endcall %}
    }
    workgroupBarrier();
}

// Whether any matrix has an entry left to remove. `crossing` looks only at the two quarters that
// join the halves of a matrix.
fn unsettled(seat: Seat, number: u32, crossing: bool) -> bool {
    if seat.taken {
        var found = false;
{% call each("quarter", 4, fxc) %}
        let at = corner(seat, quarter);
        let large = matters(
            cells[cell(seat.matrix, at.x, at.y)],
            cells[cell(seat.matrix, at.x, at.x)],
            cells[cell(seat.matrix, at.y, at.y)],
        );
        found |= large & ((quarter == 1u) | (quarter == 2u) | (!crossing & (at.x != at.y)));
{% endcall %}
        if found { atomicStore(&needed[0], number + 1u); }
    }
    return workgroupUniformLoad(&needed[0]) > number;
}

fn partners(turn: u32, table: u32, crossing: bool) -> vec2u {
    let other = table + turn;
    let across = vec2u(table, tables() + min(other, other - tables()));
    return select(pairing(2u * tables(), turn, table), across, crossing);
}

fn block_of(matrix: u32, rows: vec2u, columns: vec2u) -> vec4u {
    return vec4u(
        cell(matrix, rows.x, columns.x),
        cell(matrix, rows.x, columns.y),
        cell(matrix, rows.y, columns.x),
        cell(matrix, rows.y, columns.y),
    );
}

fn fetch_block(at: vec4u) -> {{T}}x4 {
    return {{T}}x4(cells[at.x], cells[at.y], cells[at.z], cells[at.w]);
}

fn place_block(at: vec4u, block: {{T}}x4) {
{% for lane in "xyzw" %}
    cells[at.{{lane}}] = block[{{loop.index0}}];
{% endfor %}
}

fn choose_rotations(place: u32, at: vec4u) {
    let block = fetch_block(at);
{% if hermitian %}
    // Rounding makes the two triangles differ a little, so convergence is judged by their mean.
    let pivot = hermitian_pivot(block[0], 0.5 * (block[2] + conjugate(block[1])), block[3]);
    place_block(at, {{T}}x4(block[0] + pivot.shift, {{T}}(), {{T}}(), block[3] - pivot.shift));
    lefts[place] = pivot.rotation;
{% else %}
    let rotations = singular_rotations(block);
    lefts[place] = rotations.left;
    rights[place] = rotations.right;
{% endif %}
}

fn accumulate(at: vec4u, rotation: Rotation, diagonal: bool) {
    let g = mirrored(rotation);
    let identity = select({{T}}(), one_{{T}}(), diagonal);
{% if fxc %}
    for (var column = hidden_zero; column < 2u; column++) {
        let pair = select(at.xz, at.yw, column == 1u);
        let a = cells[pair.x];
        let c = cells[pair.y];
        let upper = select(a + identity, a, column == 1u);
        let lower = select(c, c + identity, column == 1u);
        cells[pair.x] = a + change_first(g, upper, lower);
        cells[pair.y] = c + change_second(g, upper, lower);
    }
{% else %}
{% for name, lane in zip("abcd", "xyzw") %}
    let {{name}} = cells[at.{{lane}}];
{% endfor %}
    cells[at.x] = a + change_first(g, a + identity, c);
    cells[at.y] = b + change_first(g, b, d + identity);
    cells[at.z] = c + change_second(g, a + identity, c);
    cells[at.w] = d + change_second(g, b, d + identity);
{% endif %}
}

// Every pair of indices meets once; with `crossing`, only those from different halves.
fn sweep(thread: u32, seat: Seat, crossing: bool) {
    let turns = select(2u * tables() - 1u, tables(), crossing);
    let chosen = vec2u(thread / tables(), thread % tables());
    let first = seat.matrix * tables();
    let diagonal = seat.i == seat.j;
    for (var turn = 0u; turn < turns; turn++) {
        if chosen.x < resident() {
            let pair = partners(turn, chosen.y, crossing);
            choose_rotations(thread, block_of(chosen.x, pair, pair));
        }
        let rows = partners(turn, seat.i, crossing);
        let at = block_of(seat.matrix, rows, partners(turn, seat.j, crossing));
        workgroupBarrier();
        var turned = array<Rotation, 2>();
        if seat.taken {
            turned[0] = lefts[first + seat.i];
            turned[1] = {{rights}}[first + seat.i];
            if {{"!diagonal" if hermitian else "true"}} {
                let right = {{rights}}[first + seat.j];
                place_block(at, rotated(fetch_block(at), turned[0], right, diagonal));
            }
        }
        workgroupBarrier();
        // This overlaps the next choice of rotations, for which most threads would only wait.
{% call each("side", sides, fxc and sides > 1) %}
        if seat.taken { accumulate(at + (side + 1u) * LAYER, turned[0], diagonal); }
        turned[0] = turned[1];
{% endcall %}
    }
    workgroupBarrier();
}
