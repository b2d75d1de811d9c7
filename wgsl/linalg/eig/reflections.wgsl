// Matrices that a workgroup transforms by Householder reflections. They are held in its memory,
// with rows of up to `pitch`; or if that is 0, they stay in `work`.
{% if pitch %}
var<workgroup> cells: array<{{T}}, {{threads * pitch}}>;

// An odd pitch spreads a column over the memory banks.
fn cell(seat: Seat, row: u32, column: u32) -> u32 { return (seat.first + row) * {{pitch}}u + column; }
fn entry(seat: Seat, row: u32, column: u32) -> {{T}} { return cells[cell(seat, row, column)]; }
fn set_entry(seat: Seat, row: u32, column: u32, x: {{T}}) { cells[cell(seat, row, column)] = x; }
fn share_entries() { workgroupBarrier(); }

fn take_matrix(seat: Seat) {
    for (var row = 0u; row < order_if(seat.taken); row++) {
        set_entry(seat, row, seat.lane, work_load(work_cell(seat.matrix, row, seat.lane)));
    }
    workgroupBarrier();
}
fn give_matrix(seat: Seat) {
    for (var row = 0u; row < order_if(seat.taken); row++) {
        work_store(work_cell(seat.matrix, row, seat.lane), entry(seat, row, seat.lane));
    }
}
{% else %}
fn entry(seat: Seat, row: u32, column: u32) -> {{T}} { return work_load(work_cell(seat.matrix, row, column)); }
fn set_entry(seat: Seat, row: u32, column: u32, x: {{T}}) { work_store(work_cell(seat.matrix, row, column), x); }
fn share_entries() {
    storageBarrier();
    workgroupBarrier();
}

fn take_matrix(seat: Seat) { workgroupBarrier(); }
fn give_matrix(seat: Seat) {}
{% endif %}

// Only a row's own thread touches it, so the Schur vectors need no barrier.
fn basis(seat: Seat, row: u32, column: u32) -> {{T}} { return work_load(basis_cell(seat.matrix, row, column)); }
fn set_basis(seat: Seat, row: u32, column: u32, x: {{T}}) { work_store(basis_cell(seat.matrix, row, column), x); }

// I - tau v v^H, whose adjoint leaves of a vector only `length`, in its head. The head of v is 1,
// and the rest is `factor` times the vector's own.
struct Reflector { tau: {{T}}, factor: {{T}}, length: {{R}} }

// For a vector of moderate length, whose other entries have this sum of squares.
fn reflector_of(head: {{T}}, others: {{R}}) -> Reflector {
    let length = copysign_{{R}}(moderate_sqrt_{{R}}(norm_{{T}}(head) + others), negative_{{R}}(real_{{T}}(head)));
    let pivot = head - {{T}}_from_{{R}}(length);
{% if T == R %}
    let tau = over_{{R}}(length - head, length);
{% else %}
    let tau = {{T}}(over_{{R}}(length - head.x, length), negative_{{R}}(head.y) / length);
{% endif %}
    return Reflector(tau, over_{{T}}(one_{{T}}(), pivot), length);
}
