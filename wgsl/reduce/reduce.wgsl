// One stage of a reduction: `p.lanes` threads share each result, over one split of the reduced
// axes, and out[split, result] gets what they find. With `along_rows` the reduced axes are the
// fast ones; otherwise the kept axes are, and a thread carries four results.
// With `indexed`, `operation` is a comparison, and the result is the first best element's index.
{% include "elementwise/expression.wgsl" %}

{% if indexed %}
const NOWHERE = 0xffffffffu;
struct Partial { value: {{T}}, index: u32 }

fn nothing() -> Partial { return Partial({{identity}}_{{T}}(), NOWHERE); }
fn partial(value: {{T}}, index: u32) -> Partial { return Partial(value, index); }
fn beats(a: {{T}}, b: {{T}}) -> bool {
    return {{operation}}_{{T}}(a, b) | (isnan_{{T}}(a) & !isnan_{{T}}(b));
}
fn combine(a: Partial, b: Partial) -> Partial {
    let second = beats(b.value, a.value) | (!beats(a.value, b.value) & (b.index < a.index));
    return Partial(where_{{T}}(second, b.value, a.value), select(a.index, b.index, second));
}
fn finish(at: u32, total: Partial) {
    out_store(at, total.value);
    indices_store(at, int64_from_uint32(total.index));
}
{% else %}
alias Partial = {{T}};

fn nothing() -> Partial { return {{identity}}_{{T}}(); }
fn partial(value: {{T}}, index: u32) -> Partial { return value; }
fn combine(a: Partial, b: Partial) -> Partial { return {{operation}}_{{T}}(a, b); }
fn finish(at: u32, total: Partial) { out_store(at, total); }
{% endif %}

{% set carried = 1 if along_rows else 4 %}
var<workgroup> partials: array<Partial, {{carried * threads}}>;

// Takes in step `step` of the reduced axes: a quad of one row, or one row of a quad of columns.
{% macro accumulate(values, step, guarded) %}
{% for lane in range(4) %}
{% if along_rows %}
        {% if guarded %}if 4u * ({{step}}) + {{lane}}u < p.fast_count {% endif %}{ total{{lane}} = combine(total{{lane}}, partial({{values}}[{{lane}}], 4u * ({{step}}) + {{lane}}u)); }
{% else %}
        total{{lane}} = combine(total{{lane}}, partial({{values}}[{{lane}}], {{step}}));
{% endif %}
{% endfor %}
{% endmacro %}

fn fetch(slot: u32, step: u32) -> {{T}}x4 {
    return evaluate({{"slot, 4u * step" if along_rows else "step, 4u * slot"}});
}

fn run(group: u32, thread: u32) {
    let split = group / p.tiles;
{% if along_rows %}
    let lane = thread % p.lanes;
    let column = thread / p.lanes;
    let lane_pitch = 1u;
    let results = p.slow_count;
{% else %}
    let lane = thread / p.across;
    let column = thread % p.across;
    let lane_pitch = p.across;
    let results = p.fast_count;
{% endif %}
    let slot = group % p.tiles * p.across + column;
    let working = {{carried}}u * slot < results && lane < p.lanes;

{% for lane in range(4) %}
    var total{{lane}} = nothing();
{% endfor %}
    if working {
        var step = split * p.chunk + lane;
        let end = min(p.steps, (split + 1u) * p.chunk);
{% if unroll > 1 %}
        // Several loads are in flight at once. The last step may be partial, so it stays out.
        let whole_end = min(end, {{"p.fast_count / 4u" if along_rows else "end"}});
        for (; step + {{unroll - 1}}u * p.lanes < whole_end; step += {{unroll}}u * p.lanes) {
{% for turn in range(unroll) %}
            let values{{turn}} = fetch(slot, step + {{turn}}u * p.lanes);
{% endfor %}
{% for turn in range(unroll) %}
{{accumulate("values%d" % turn, "step + %du * p.lanes" % turn, false)}}
{% endfor %}
        }
{% endif %}
        for (; step < end; step += p.lanes) {
            let values = fetch(slot, step);
{{accumulate("values", "step", true)}}
        }
    }

{% if along_rows %}
    total0 = combine(combine(total0, total1), combine(total2, total3));
{% endif %}
    for (var gap = p.first_gap; gap > 0u; gap /= 2u) {
        if lane >= gap && lane < 2u * gap {
{% for index in range(carried) %}
            partials[{{index * threads}}u + thread] = total{{index}};
{% endfor %}
        }
        workgroupBarrier();
        if lane < gap && lane + gap < p.lanes {
{% for index in range(carried) %}
            total{{index}} = combine(total{{index}}, partials[{{index * threads}}u + thread + gap * lane_pitch]);
{% endfor %}
        }
    }

    if working && lane == 0u {
{% for index in range(carried) %}
        if {{carried}}u * slot + {{index}}u < results { finish(split * results + {{carried}}u * slot + {{index}}u, total{{index}}); }
{% endfor %}
    }
}
