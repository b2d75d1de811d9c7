// Keeps what a mask selects, in order. The phase "count" counts each tile's true elements. Given
// the counts' running sums, "positions" stores where they are, and "values" what x holds there.
// "expand" goes the other way: it stores the elements of `values`, in order, at those places of x.
{% set tile = items * threads %}
var<workgroup> cells: array<atomic<u32>, {{1024 if phase == "count" else tile}}>;
{% include "order/prefix.wgsl" %}

// One bit for each of the elements from `first`.
fn flags_from(first: u32) -> u32 {
    if first >= p.size { return 0u; }
    var flags = 0u;
{% for k in range(0, items, 4) %}
    if first + {{k}}u < p.size {
        flags |= dot(vec4u(mask_load4(first + {{k}}u)), vec4u(1u, 2u, 4u, 8u)) << {{k}}u;
    }
{% endfor %}
    return flags & ((1u << min({{items}}u, p.size - first)) - 1u);
}

fn run(group: u32, thread: u32) {
    let first = group * {{tile}}u + thread * {{items}}u;
    var flags = flags_from(first);
{% if phase == "count" %}
    let own = countOneBits(flags);
    let before = sum_before(thread, own);
    if thread == {{threads - 1}}u { counts_store(group, before + own); }
{% else %}
    var start = 0u;
    if group > 0u { start = ends_load(group - 1u); }
    let count = ends_load(group) - start;

    // The positions meet in workgroup memory, so that neighbouring threads store neighbours.
    var in_tile = sum_before(thread, countOneBits(flags));
    for (; flags != 0u; flags &= flags - 1u) {
        atomicStore(&cells[in_tile], first + firstTrailingBit(flags));
        in_tile++;
    }
    workgroupBarrier();
    for (var base = thread; base < count; base += {{4 * threads}}u) {
{% for turn in range(4) %}
        let at{{turn}} = atomicLoad(&cells[min(base + {{turn * threads}}u, count - 1u)]);
{% if phase == "expand" %}
        let value{{turn}} = values_load(start + min(base + {{turn * threads}}u, count - 1u));
{% else %}
        let value{{turn}} = {{"x_load(at%d * p.stride)" % turn if phase == "values" else "%s_from_uint32(at%d)" % (T, turn)}};
{% endif %}
{% endfor %}
{% for turn in range(4) %}
        if base + {{turn * threads}}u < count {
            {{"x_store(at%d" % turn if phase == "expand" else "out_store(start + base + %du" % (turn * threads)}}, value{{turn}});
        }
{% endfor %}
    }
{% endif %}
}
