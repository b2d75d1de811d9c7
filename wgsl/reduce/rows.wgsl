// Folds over rows, and what is computed from them. `p.lanes` threads share each row, or one split
// of it, and pass over it once for each phase. With `along_rows` the reduced axes are the fast
// ones; otherwise the kept axes are, and a thread carries four rows.
{% set parts = (phases | map(attribute="before") | list + phases | map(attribute="during") | list + [finish]) | select | list %}
{% set folds = phases | map(attribute="folds") | sum(start=()) %}
{% set ring = dict(rings) %}
{% set carried = 1 if along_rows else 4 %}
{% include "elementwise/expression.wgsl" %}
{% include "reduce/folds.wgsl" %}

// What one part leaves for a later one.
{% for n, dtype in held %}
var<private> held{{n}}: {{dtype}}x4;
{% endfor %}

{% for phase in phases %}
{% set shares = not loop.last %}
{% for n, _, _ in phase.folds %}
var<workgroup> records{{n}}: array<Record{{n}}, {{threads}}>;

// The total of a row's lanes: in the first of them, or in all if a later phase may need it.
fn total{{n}}(own: Record{{n}}, thread: u32, lane: u32, lane_pitch: u32) -> Record{{n}} {
    var total = own;
    for (var gap = p.first_gap; gap > 0u; gap /= 2u) {
        if lane >= gap && lane < 2u * gap { records{{n}}[thread] = total; }
        workgroupBarrier();
        if lane < gap && lane + gap < p.lanes {
            total = combine{{n}}(total, records{{n}}[thread + gap * lane_pitch]);
        }
    }
{% if shares %}
    if lane == 0u { records{{n}}[thread] = total; }
    workgroupBarrier();
    total = records{{n}}[thread - lane * lane_pitch];
{% endif %}
{% if carried > 1 %}
    workgroupBarrier();
{% endif %}
    return total;
}
{% endfor %}
{% endfor %}

// Step `step` of the reduced axes is a quad of one row, or one row of a quad of columns.
{% macro at(step) %}{{"unit, 4u * (%s)" % step if along_rows else "%s, 4u * unit" % step}}{% endmacro %}
{% macro accumulate(phase, values, guarded) %}
{% for lane in range(4) %}
            {% if guarded and along_rows %}if 4u * step + {{lane}}u < p.fast_count {% endif %}{
{% for n, _, fields in phase.folds %}
                partial{{n}}_{{lane}} = combine{{n}}(partial{{n}}_{{lane}}, Record{{n}}({% for field in fields %}{{values}}.v{{field[1]}}[{{lane}}], {% endfor %}));
{% endfor %}
            }
{% endfor %}
{% endmacro %}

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
    let unit = group % p.tiles * p.across + column;
    let working = {{carried}}u * unit < results && lane < p.lanes;
    let end = min(p.steps, (split + 1u) * p.chunk);

{% for phase in phases %}
{% for n in phase.keeps if ring[n] == n %}
{% for turn in range(kept_steps) %}
    var kept{{n}}_{{turn}}: {{dict(held)[n]}}x4;
{% endfor %}
{% endfor %}
{% for n, _, _ in phase.folds %}
{% for lane in range(4) %}
    var partial{{n}}_{{lane}} = nothing{{n}}();
{% endfor %}
{% endfor %}
    if working {
{% if phase.before %}
        let same = quad_{{phase.before.name}}({{at("0u")}}, 0u);
{% for n in phase.before.results %}
        held{{n}} = same.v{{n}};
{% endfor %}
{% endif %}
        var step = split * p.chunk + lane;
{% if phase.unroll > 1 %}
        // Several loads are in flight at once. The last step may be partial, so it stays out.
        let whole_end = min(end, {{"p.fast_count / 4u" if along_rows else "end"}});
        for (; step + {{phase.unroll - 1}}u * p.lanes < whole_end; step += {{phase.unroll}}u * p.lanes) {
{% for turn in range(phase.unroll) %}
            let values{{turn}} = quad_{{phase.during.name}}({{at("step + %du * p.lanes" % turn)}}, 0u);
{% endfor %}
{% for turn in range(phase.unroll) %}
{{accumulate(phase, "values%d" % turn, false)}}
{% endfor %}
        }
{% endif %}
{% if phase.keeps or phase.recalls %}
        for (var turn = 0u; turn < {{kept_steps}}u; turn++) {
            // The kept values are rotated, because an array at a varying index would be moved out
            // of registers.
{% for n in phase.recalls + phase.keeps if n in phase.recalls or ring[n] == n %}
            held{{n}} = kept{{ring[n]}}_0;
{% for turn in range(1, kept_steps) %}
            kept{{ring[n]}}_{{turn - 1}} = kept{{ring[n]}}_{{turn}};
{% endfor %}
            kept{{ring[n]}}_{{kept_steps - 1}} = held{{n}};
{% endfor %}
            if step < end {
                let values = quad_{{phase.during.name}}({{at("step")}}, 0u);
{% for n in phase.keeps %}
                kept{{ring[n]}}_{{kept_steps - 1}} = values.v{{n}};
{% endfor %}
{{accumulate(phase, "values", true)}}
            }
            step += p.lanes;
        }
{% else %}
        for (; step < end; step += p.lanes) {
            let values = quad_{{phase.during.name}}({{at("step")}}, 0u);
{{accumulate(phase, "values", true)}}
        }
{% endif %}
    }
{% for n, _, fields in phase.folds %}
{% if along_rows %}
    partial{{n}}_0 = combine{{n}}(combine{{n}}(partial{{n}}_0, partial{{n}}_1), combine{{n}}(partial{{n}}_2, partial{{n}}_3));
{% endif %}
{% for lane in range(carried) %}
    partial{{n}}_{{lane}} = total{{n}}(partial{{n}}_{{lane}}, thread, lane, lane_pitch);
{% endfor %}
{% for dtype, _, result in fields %}
{% set field = loop.index0 %}
{% if result is not none %}
    held{{result}} = {{dtype}}x4({% for lane in range(4) %}partial{{n}}_{{lane % carried}}.f{{field}}, {% endfor %});
{% endif %}
{% endfor %}
{% endfor %}
{% endfor %}

{% if finish %}
{% if not phases[-1].folds %}
    // A row's other lanes may have yet to read what is stored here.
    workgroupBarrier();
{% endif %}
    if working && lane == 0u { quad_finish({{at("0u")}}, split * results); }
{% endif %}
}
