// Draws by rejection, a thread to a few elements. Each distribution defines `sample(element, parameters)`.
// The counter is (element, attempt, stream), so no value depends on the grid.
// The `phase` is "all"; or, around lookup_counts.wgsl, its "table" and the "rest" that it leaves.
{% include "random/bits.wgsl" %}

const attempts = {{attempts}}u;

// Four independent values in (0, 1).
fn fractions(element: u32, attempt: u32) -> {{T}}x4 {
    let high = words(element, 2u * attempt);
    let low = {{"vec4u()" if T == "float32" else "words(element, 2u * attempt + 1u)"}};
    return {{T}}x4({% for lane in "xyzw" %}opaque_{{T}}(open_fraction(high.{{lane}}, low.{{lane}})), {% endfor %});
}

{% include "random/%s.wgsl" % ("counts" if distribution in ["poisson", "binomial", "hypergeometric"] else distribution) %}

{% set given %}{% for is_array in arrays %}given{{loop.index0}}{{"_load(element)" if is_array else "()"}}, {% endfor %}{% endset %}
fn run(group: u32, thread: u32) {
{% if phase == "table" %}
    tabulate(group * {{threads}}u + thread, {{given}});
{% else %}
    // Each stream has `p.blocks` workgroups, and fills a row of `p.count` elements.
    let row = group / p.blocks;
    let start = group % p.blocks * {{items * threads}}u;
    streams_on = row * stream_step();
    for (var element = start + thread; element < min(p.count, start + {{items * threads}}u); element += {{threads}}u) {
        {{"if signbit_int64(out_load(element)) " if phase == "rest"}}{ out_store(row * p.count + element, sample(element, {{given}})); }
    }
{% endif %}
}
