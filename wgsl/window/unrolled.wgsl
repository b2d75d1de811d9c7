// A small window, which a thread holds in registers. `offsets` has each tap's place along the
// windowed axes. An `operation` folds them; with none, a sorting network finds the `wanted` rank.
{% include "window/border.wgsl" %}
{% include "window/key.wgsl" %}
{% include "window/results.wgsl" %}
{% if operation == "add" %}
{% include "window/weighted.wgsl" %}
{% endif %}
{% from "window/taps.jinja" import find_corner %}
{% set U = "uint64" if "64" in A else "uint32" %}

fn result(item: u32) -> {{A}} {
{{find_corner(rank, windowed)}}
{% for axis in windowed %}
{% for k in offsets | map(attribute=loop.index0) | unique %}
    let at{{axis}}_{{k}} = within(corner{{axis}} + {{k}}u, p.extent{{axis}}) * p.stride{{axis}};
    let filled{{axis}}_{{k}} = is_filled(corner{{axis}} + {{k}}u, p.extent{{axis}});
{% endfor %}
{% endfor %}
{% for offset in offsets %}
    let value{{loop.index0}} = element(
        base{% for axis, k in zip(windowed, offset) %} + at{{axis}}_{{k}}{% endfor %},
        false{% for axis, k in zip(windowed, offset) %} | filled{{axis}}_{{k}}{% endfor %},
    );
{% endfor %}

{% if operation == "add" %}
    var total = zero_{{A}}();
{% for k in range(offsets | length) %}
    total = with_term(total, value{{k}}, {{k}}u);
{% endfor %}
    return total;
{% elif operation %}
    var extreme = value0;
{% for k in range(1, offsets | length) %}
    extreme = {{operation}}_{{A}}(extreme, value{{k}});
{% endfor %}
    return extreme;
{% else %}
{% for k in range(offsets | length) %}
    var key{{k}} = key_of(value{{k}});
{% endfor %}
    var lesser: {{U}};
{% for a, b in exchanges %}
{% if U == "uint32" %}
    lesser = min(key{{a}}, key{{b}}); key{{b}} = max(key{{a}}, key{{b}}); key{{a}} = lesser;
{% else %}
    lesser = minimum_uint64(key{{a}}, key{{b}}); key{{b}} ^= key{{a}} ^ lesser; key{{a}} = lesser;
{% endif %}
{% endfor %}
    return value_of(key{{wanted}});
{% endif %}
}
