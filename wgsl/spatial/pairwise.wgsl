// The distance from each of `p.rows` points of `a` to each of `p.columns` of `b`. Both hold one
// coordinate of all their points after another. The phase "tiles" gives a thread `side` by `side`
// pairs, and "pairs" gives it one. Where the coordinates are `split` into ranges, these store the
// totals of each range, and "join" finishes them. A `condensed` result has the upper triangle.
{% include "spatial/metric.wgsl" %}
{% set axis_value = "axes_load(axis)" if axes else "1.0" %}

fn store(row: u32, column: u32, part: u32, total: Total) {
    if row >= p.rows || column >= p.columns{{" || column <= row" if condensed}} { return; }
    let at = row * p.columns + column{{" - (row * (row + 1u) / 2u + row + 1u)" if condensed}};
{% if split and phase != "join" %}
    out_store(2u * part * p.size + at, total.first);
    out_store((2u * part + 1u) * p.size + at, total.second);
{% else %}
    out_store(at, finished(total));
{% endif %}
}

{% if phase == "tiles" %}
{% set tile = 16 * side %}
var<workgroup> staged: array<{{T}}, {{2 * tile * depth}}>;

fn run(group: u32, thread: u32) {
    let part = group / p.groups;
    let top = group % p.groups / p.across * {{tile}}u;
    let left = group % p.across * {{tile}}u;
    let start = part * p.range;
    let end = select(min(start + p.range, p.dimensions), start, {{"left < top" if condensed else "false"}});
    let y = thread / 16u;
    let x = thread % 16u;
{% for r in range(side) %}{% for c in range(side) %}
    var total{{r}}{{c}} = Total();
{% endfor %}{% endfor %}
    for (var first = start; first < end; first += {{depth}}u) {
{% for turn in range(tile * depth // threads) %}
        {
            let at = thread + {{turn * threads}}u;
            let axis = min(first + at / {{tile}}u, end - 1u);
            staged[at] = a_load(axis * p.a_pitch + min(top + at % {{tile}}u, p.rows - 1u));
            staged[at + {{tile * depth}}u] = b_load(axis * p.b_pitch + min(left + at % {{tile}}u, p.columns - 1u));
        }
{% endfor %}
        workgroupBarrier();
        for (var axis = first; axis < min(first + {{depth}}u, end); axis++) {
            let at = (axis - first) * {{tile}}u;
            let axis_value: {{T}} = {{axis_value}};
{% for k in range(side) %}
            let a{{k}} = staged[at + y + {{16 * k}}u];
            let b{{k}} = staged[at + x + {{tile * depth + 16 * k}}u];
{% endfor %}
{% for r in range(side) %}{% for c in range(side) %}
            total{{r}}{{c}} = joined(total{{r}}{{c}}, term(a{{r}}, b{{c}}, axis_value));
{% endfor %}{% endfor %}
        }
        workgroupBarrier();
    }
{% for r in range(side) %}{% for c in range(side) %}
    store(top + y + {{16 * r}}u, left + x + {{16 * c}}u, part, total{{r}}{{c}});
{% endfor %}{% endfor %}
}

{% elif phase == "pairs" %}
fn run(group: u32, thread: u32) {
    let part = group / p.groups;
    let pair = group % p.groups * {{threads}}u + thread;
    let row = pair / p.columns;
    let column = pair % p.columns;
    if row >= p.rows{{" || column <= row" if condensed}} { return; }
    var total = Total();
    for (var axis = part * p.range; axis < min((part + 1u) * p.range, p.dimensions); axis++) {
        let a = a_load(axis * p.a_pitch + row);
        let b = b_load(axis * p.b_pitch + column);
{% if metric == "mahalanobis" %}
        var product = {{T}}();
        for (var other = 0u; other < p.dimensions; other++) {
            let gap = opaque_{{T}}(a_load(other * p.a_pitch + row) - b_load(other * p.b_pitch + column));
            product += gap * axes_load(axis * p.dimensions + other);
        }
        total.first += opaque_{{T}}(a - b) * product;
{% else %}
        total = joined(total, term(a, b, {{axis_value}}));
{% endif %}
    }
    store(row, column, part, total);
}

{% else %}
fn run(group: u32, thread: u32) {
    let at = group * {{threads}}u + thread;
    if at >= p.size { return; }
    var total = Total();
    for (var part = 0u; part < p.parts; part++) {
        let first = 2u * part * p.size + at;
        total = joined(total, Total(totals_load(first), totals_load(first + p.size)));
    }
    out_store(at, finished(total));
}
{% endif %}
