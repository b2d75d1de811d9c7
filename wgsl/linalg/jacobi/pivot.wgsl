// The first half of a round of block Jacobi. The blocks of indices pair up, and a workgroup sweeps
// the tile on the diagonal that belongs to one pair. It leaves the rotations in `factors`.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/sweep.wgsl" %}
{% from "linalg/jacobi/each.jinja" import each %}

fn tables() -> u32 { return {{tile // 2}}u; }
fn resident() -> u32 { return 1u; }

fn run(group: u32, thread: u32) {
    let seat = seat_of(thread);
    let starts = pairing(2u * p.pairs, turn_number(), group % p.pairs) * tables();
    let origin = group / p.pairs * p.layers * p.order * p.order;
    let rows = origin + (starts + seat.i) * p.order;
    var entries = {{T}}x4();
{% for quarter in range(4) %}
    entries[{{quarter}}] = work_load(rows[{{quarter // 2}}] + starts[{{quarter % 2}}] + seat.j);
{% endfor %}
    begin(thread, seat, entries);

    // Two indices of one block need to meet only once in a sweep.
    let crossing = turn_number() > 0u;
    let needs_sweep = unsettled(seat, 0u, crossing);
    if thread == 0u {
        busy_store(group, u32(needs_sweep));
        if needs_sweep { progress_atomic_max(0u, sweep_number()); }
    }
    if !needs_sweep { return; }
    sweep(thread, seat, crossing);

{% call each("quarter", 4, fxc) %}
        let at = corner(seat, quarter);
        let index = cell(0u, at.x, at.y);
        work_store(rows[quarter / 2u] + starts[quarter % 2u] + seat.j, cells[index]);
{% for side in range(sides) %}
        let row{{side}} = (group * {{sides}}u + {{side}}u) * {{tile}}u + at.x;
        factors_store(row{{side}} * {{tile}}u + at.y, cells[index + {{side + 1}}u * LAYER]);
{% endfor %}
{% endcall %}
}
