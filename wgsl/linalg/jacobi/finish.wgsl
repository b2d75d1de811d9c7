// Reads the results off large diagonalised matrices, a workgroup to a value and its vectors.
{% include "linalg/jacobi/common.wgsl" %}
{% include "linalg/jacobi/output.wgsl" %}

var<workgroup> earlier: array<atomic<u32>, 1>;

fn run(group: u32, thread: u32) {
    let matrix = group / p.n;
    let k = group % p.n;
    let origin = matrix * {{1 + sides}}u * p.order * p.order;
    let diagonal = work_load(origin + k * (p.order + 1u));
    let value = value_of(diagonal);
    if thread == 0u { atomicStore(&earlier[0], 0u); }
    workgroupBarrier();
    var count = 0u;
    for (var other = thread; other < p.n; other += {{threads}}u) {
        let rival = value_of(work_load(origin + other * (p.order + 1u)));
        count += u32(precedes(rival, other, value, k));
    }
    atomicAdd(&earlier[0], count);
    workgroupBarrier();

    let place = atomicLoad(&earlier[0]);
    let level = levels_load(matrix);
    if thread == 0u { store_value(matrix, level, place, value); }
{% for name in ["u", "vh"][:sides] %}
    for (var index = thread; index < p.n; index += {{threads}}u) {
        var x = work_load(origin + ({{loop.index}}u * p.order + k) * p.order + index);
{% if name == "u" and not hermitian %}
        x = times(x, conjugate(phase_of(diagonal)));
{% endif %}
        store_{{name}}(matrix, level, place, index, x);
    }
{% endfor %}
}
