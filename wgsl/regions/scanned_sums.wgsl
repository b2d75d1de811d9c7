// The sum or the mean of each region of a small image. A workgroup reads all the labels for one
// element of `index`, and compares them as `K`. It adds in `T`, in a fixed order.
var<workgroup> sums: array<{{T}}, {{threads}}>;
var<workgroup> counts: array<u32, {{threads}}>;

fn run(group: u32, thread: u32) {
    let wanted = {{K}}_from_{{I}}(index_load(group));
    var sum = zero_{{T}}();
    var count = 0u;
    for (var first = 4u * thread; first < p.size; first += {{4 * threads}}u) {
        let four = labels_load4(first);
        var found = 0u;
{% for lane in range(4) %}
        found |= u32(equal_{{K}}({{K}}_from_{{L}}(four[{{lane}}]), wanted) && first + {{lane}}u < p.size) << {{lane}}u;
{% endfor %}
        count += countOneBits(found);
        for (; found != 0u; found &= found - 1u) {
            sum = opaque_{{T}}(sum + {{T}}_from_{{X}}(x_load(first + firstTrailingBit(found))));
        }
    }
    sums[thread] = sum;
    counts[thread] = count;
    for (var half = {{threads // 2}}u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            sums[thread] += sums[thread + half];
            counts[thread] += counts[thread + half];
        }
    }
    if thread == 0u {
        out_store(group, {{"divide_%s(sums[0], %s(counts[0]))" % (T, T) if is_mean else "sums[0]"}});
    }
}
