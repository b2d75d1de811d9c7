// Sums, minima or maxima of the windows along one axis. A thread takes `span` neighbouring windows.
// It folds the core that they share once, and joins to it each one's own head and tail.
// With `has_cores`, the first `p.folded` elements of each core have been folded already.
{% include "window/line.wgsl" %}
{% set ends = span - 1 %}

fn join(a: {{A}}, b: {{A}}) -> {{A}} { return opaque_{{A}}({{operation}}_{{A}}(a, b)); }

fn finished(total: {{A}}) -> {{O}} {
{% if not is_mean %}
    return stored(total);
{% elif A == "int32" %}
    return stored(sign(total) * i32(u32(abs(total)) / p.taps));
{% else %}
    return stored(divide_{{A}}(total, {{A}}_from_uint32(p.taps)));
{% endif %}
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let row = item / p.step;
    let across = item - row * p.step;
    let line = row / p.spans;
    let i = (row - line * p.spans) * {{span}}u;
    line_start = line * p.extent * p.step + across;
    let first = i * p.hop - p.lead;

{% if has_cores %}
    var core = {{A}}_from_{{W}}(cores_load(item));
{% else %}
    var core = extended(first + {{ends}}u);
{% endif %}
    for (var k = {{ends}}u + p.folded; k < p.taps; k++) { core = join(core, extended(first + k)); }

    let head{{ends}} = core;
{% for k in range(ends) | reverse %}
    let head{{k}} = join(extended(first + {{k}}u), head{{k + 1}});
{% endfor %}
    let result0 = finished(head0);
{% for k in range(1, span) %}
{% set next = "extended(first + p.taps + %du)" % (k - 1) %}
    let tail{{k}} = {{next if k == 1 else "join(tail%d, %s)" % (k - 1, next)}};
    let result{{k}} = finished(join(head{{k}}, tail{{k}}));
{% endfor %}

    let at = (line * p.count + i) * p.step + across;
{% for k in range(0, span, 4 if wide else 1) %}
    if i + {{k}}u < p.count {
{% if wide %}
        out_store4(at + {{k}}u, {{O}}x4(result{{k}}, result{{k + 1}}, result{{k + 2}}, result{{k + 3}}));
{% else %}
        out_store(at + {{k}}u * p.step, result{{k}});
{% endif %}
    }
{% endfor %}
}
