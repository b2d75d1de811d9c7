// Adds to counts[b] the number of elements equal to b. Each is known to be below `p.bins`.
// With `local_bins`, a workgroup counts in its own memory first, so that few additions collide.
{% if local_bins %}
var<workgroup> tally: array<atomic<u32>, {{local_bins}}>;
{% endif %}

fn run(group: u32, thread: u32) {
{% if local_bins %}
    for (var bin = thread; bin < p.bins; bin += {{threads}}u) { atomicStore(&tally[bin], 0u); }
    workgroupBarrier();
{% endif %}
    let end = min(p.size, (group + 1u) * p.block_size);
    for (var first = group * p.block_size + 4u * thread; first < end; first += {{4 * threads}}u) {
        let quad = x_load4(first);
{% for lane in range(4) %}
        if first + {{lane}}u < end {
            let bin = uint32_from_{{T}}(quad[{{lane}}]);
            {{"atomicAdd(&tally[bin], 1u)" if local_bins else "counts_atomic_add(bin, 1u)"}};
        }
{% endfor %}
    }
{% if local_bins %}
    workgroupBarrier();
    for (var bin = thread; bin < p.bins; bin += {{threads}}u) {
        let count = atomicLoad(&tally[bin]);
        if count > 0u { counts_atomic_add(bin, count); }
    }
{% endif %}
}
