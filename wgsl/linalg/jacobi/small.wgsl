// The eigenvalues or singular values, and the vectors, of matrices that fit in workgroup memory.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/input.wgsl" %}
{% include "linalg/jacobi/output.wgsl" %}
{% include "linalg/jacobi/sweep.wgsl" %}
{% from "linalg/jacobi/each.jinja" import each %}

var<workgroup> levels: array<atomic<u32>, {{threads // 2}}>;

fn tables() -> u32 { return p.tables; }
fn resident() -> u32 { return p.resident; }

fn store_results(seat: Seat, matrix: u32, level: u32, k: u32) {
    let value = real_{{T}}(cells[cell(seat.matrix, k, k)]);
    var place = 0u;
    for (var other = 0u; other < p.n; other++) {
        place += u32(precedes(real_{{T}}(cells[cell(seat.matrix, other, other)]), other, value, k));
    }
    if seat.j == 0u { store_value(matrix, level, place, value); }
{% if sides %}
    for (var index = seat.j; index < p.n; index += tables()) {
        let identity = select({{T}}(), one_{{T}}(), index == k);
        let left = cells[cell(seat.matrix, k, index) + LAYER] + identity;
{% if hermitian %}
        store_u(matrix, level, place, index, left);
{% else %}
        store_u(matrix, level, place, index, times(left, conjugate(cells[cell(seat.matrix, k, k ^ 1u)])));
        store_vh(matrix, level, place, index, cells[cell(seat.matrix, k, index) + 2u * LAYER] + identity);
{% endif %}
    }
{% endif %}
}

fn run(group: u32, thread: u32) {
    let seat = seat_of(thread);
    let matrix = group * resident() + seat.matrix;
    let present = seat.taken & (matrix < p.batch);
    if thread < resident() { atomicStore(&levels[thread], 0u); }
    workgroupBarrier();

    var entries = {{T}}x4();
    var level = 0u;
    if present {
{% call each("quarter", 4, fxc) %}
        let at = corner(seat, quarter);
        entries = {{T}}x4(entries[1], entries[2], entries[3], entry(matrix, at.x, at.y));
        level = max(level, level_of(entries[3]));
{% endcall %}
        atomicMax(&levels[seat.matrix], level);
    }
    workgroupBarrier();
    if present {
        level = atomicLoad(&levels[seat.matrix]);
{% call each("quarter", 4, fxc) %}
        entries = {{T}}x4(entries[1], entries[2], entries[3], scaled(entries[0], level));
{% endcall %}
    }
    begin(thread, seat, entries);

    for (var number = 0u; unsettled(seat, number, false); number++) {
        if number == p.max_sweeps {
            // NaN, not a wrong answer, for what failed to converge.
            level = LEVEL_OF_INFINITY;
            break;
        }
        sweep(thread, seat, false);
    }

{% if not hermitian %}
    // Each phase moves to the free cell beside its value.
    if present & (seat.i == seat.j) {
        for (var k = seat.i; k < p.n; k += tables()) {
            let diagonal = cells[cell(seat.matrix, k, k)];
{% if fxc and T != R %}
            // A scaled matrix is finite, which spares FXC most of the library's code.
            let exponent = max(larger_exponent_{{R}}(diagonal), -126);
            let near_one = opaque_{{T}}(diagonal * power_of_two_{{R}}(-exponent));
            let vanishes = iszero_{{T}}(near_one);
            let along = where_{{T}}(vanishes, one_{{T}}(), near_one);
            let size = moderate_hypot_{{R}}(along);
            cells[cell(seat.matrix, k, k)] = from_real(select(size * power_of_two_{{R}}(exponent), 0.0, vanishes));
            cells[cell(seat.matrix, k, k ^ 1u)] = along / size;
{% else %}
            cells[cell(seat.matrix, k, k)] = from_real(value_of(diagonal));
            cells[cell(seat.matrix, k, k ^ 1u)] = phase_of(diagonal);
{% endif %}
        }
    }
    workgroupBarrier();
{% endif %}
    if present {
        for (var k = seat.i; k < p.n; k += tables()) { store_results(seat, matrix, level, k); }
    }
}
