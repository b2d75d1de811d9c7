// Prepares large matrices, a workgroup to a row. The first pass finds each matrix's level. The
// second fills its p.layers square layers of `work`: the scaled matrix, then an identity for each
// side.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/input.wgsl" %}

var<workgroup> highest: array<atomic<u32>, 1>;

fn run(group: u32, thread: u32) {
    let matrix = group / p.order;
    let row = group % p.order;
    if p.measuring != 0u {
        if thread == 0u { atomicStore(&highest[0], 0u); }
        workgroupBarrier();
        var level = 0u;
        for (var column = thread; column < p.n; column += {{threads}}u) {
            level = max(level, level_of(entry(matrix, row, column)));
        }
        atomicMax(&highest[0], level);
        workgroupBarrier();
        if thread == 0u { levels_atomic_max(matrix, atomicLoad(&highest[0])); }
        return;
    }
    let level = levels_load(matrix);
    for (var column = thread; column < p.order; column += {{threads}}u) {
        let at = (matrix * p.layers * p.order + row) * p.order + column;
        work_store(at, scaled(entry(matrix, row, column), level));
        for (var layer = 1u; layer < p.layers; layer++) {
            work_store(at + layer * p.order * p.order, select({{T}}(), one_{{T}}(), row == column));
        }
    }
}
