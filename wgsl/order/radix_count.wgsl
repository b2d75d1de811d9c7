// Counts the digits in each block of each row: counts[row, block, digit]. There is a thread per digit.
{% from "order/each.jinja" import each with context %}
{% include "order/key.wgsl" %}
{% set tile = items * threads %}

var<workgroup> tally: array<atomic<u32>, 256>;

fn run(group: u32, thread: u32) {
    let origin = group / p.blocks * p.length;
    let block_start = group % p.blocks * p.block_size;
    let block_end = min(p.length, block_start + p.block_size);
    atomicStore(&tally[thread], 0u);
    workgroupBarrier();
    for (var start = block_start + thread; start < block_end; start += {{tile}}u) {
        var values: array<{{T}}, {{items}}>;
{% call each(items) %}
        values[k] = x_load(origin + min(start + k * {{threads}}u, block_end - 1u));
{% endcall %}
{% call each(items) %}
        if start + k * {{threads}}u < block_end { atomicAdd(&tally[digit_of(values[k], p.shift)], 1u); }
{% endcall %}
    }
    workgroupBarrier();
    counts_store(group * 256u + thread, atomicLoad(&tally[thread]));
}
