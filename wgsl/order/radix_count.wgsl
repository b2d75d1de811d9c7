// Counts the digits in each block of each row: counts[row, block, digit]. There is a thread per digit.
// It also adds them to the levels of the row's tree, in which a node has the sum of `fan` below it.
// The trees have `p.nodes` nodes each, and start as zeros at node `p.trees`.
// One that `surveys` also leaves six words in `found` for each block.
{% from "order/each.jinja" import each with context %}
{% include "order/digit.wgsl" %}
{% if surveys %}
{% include "order/survey.wgsl" %}
fn surveyed(x: {{T}}) -> Survey { return survey_of(vec2u(key_of(x){{", 0u" if words == 1}})); }
{% endif %}
{% set tile = items * threads %}

var<workgroup> tally: array<atomic<u32>, 256>;

fn run(group: u32, thread: u32) {
    let origin = group / p.blocks * p.length;
    let block_start = group % p.blocks * p.block_size;
    let block_end = end_of(group % p.blocks);
    prepare(group / p.blocks);
{% if surveys %}
    var survey = surveyed(x_load(origin + block_start));
{% endif %}
    atomicStore(&tally[thread], 0u);
    workgroupBarrier();
    for (var start = block_start + thread; start < block_end; start += {{tile}}u) {
        var values: array<{{T}}, {{items}}>;
{% call each(items) %}
        values[k] = x_load({{pitch}}u * (origin + min(start + k * {{threads}}u, block_end - 1u)));
{% endcall %}
{% call each(items) %}
        if start + k * {{threads}}u < block_end { atomicAdd(&tally[digit_of(values[k])], 1u); }
{% if surveys %}
        survey = merged(survey, surveyed(values[k]));
{% endif %}
{% endcall %}
    }
    workgroupBarrier();
    let found = atomicLoad(&tally[thread]);
    if block_end > 0u { counts_store(group * 256u + thread, found); }
    var level = p.trees + group / p.blocks * p.nodes;
    var node = group % p.blocks;
    var width = select(0u, p.blocks, found > 0u);
    while width > {{fan}}u {
        width = (width + {{fan - 1}}u) / {{fan}}u;
        node /= {{fan}}u;
        counts_atomic_add((level + node) * 256u + thread, found);
        level += width;
    }
{% if surveys %}
    survey = survey_of_all(thread, survey);
    if thread == 0u {
{% for word in ["least.x", "least.y", "greatest.x", "greatest.y", "differing.x", "differing.y"] %}
        found_store(6u * group + {{loop.index0}}u, survey.{{word}});
{% endfor %}
    }
{% endif %}
}
