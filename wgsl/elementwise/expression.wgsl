// Evaluates an expression four elements at a time, for the map and reduce kernels.
// The space is `slow` axes by `fast` axes, each numbered in C order. A quad is four elements
// `pitch` apart in the fast numbering. With `ragged`, it may span rows of the fast axes.

{% for part, rank in [("slow", slow_rank), ("fast", fast_rank)] if rank %}
fn {{part}}_coordinates(index: u32) -> array<u32, {{rank}}> {
    let rest{{rank - 1}} = index;
{% for axis in range(rank - 1, 0, -1) %}
    let rest{{axis - 1}} = rest{{axis}} / p.{{part}}_extent{{axis - 1}};
{% endfor %}
    return array(
        rest0,
{% for axis in range(1, rank) %}
        rest{{axis}} - rest{{axis - 1}} * p.{{part}}_extent{{axis - 1}},
{% endfor %}
    );
}
{% endfor %}

// The position in each strided operand of the four elements from `first`.
// Lanes past the end repeat the last element.
{% for name, pattern in patterns %}
fn {{name}}_positions(slow: u32, first: u32) -> vec4u {
    var base = 0u;
{% if slow_rank %}
    let outer = slow_coordinates(slow);
{% for axis in range(slow_rank) %}
    base += outer[{{axis}}] * p.{{name}}_stride{{axis}};
{% endfor %}
{% endif %}
    let lanes = min(vec4u(0u, 1u, 2u, 3u) * {{pitch}}u, vec4u(p.fast_count - 1u - first));
{% if pattern in ["flat", "run"] %}
    return base + first + lanes;
{% elif pattern == "constant" %}
    return vec4u(base);
{% else %}
{% for lane in range(4 if ragged else 1) %}
    let inner{{lane}} = fast_coordinates(first + lanes[{{lane}}]);
    let at{{lane}} = base{% for axis in range(fast_rank) %} + inner{{lane}}[{{axis}}] * p.{{name}}_stride{{slow_rank + axis}}{% endfor %};
{% endfor %}
{% if ragged %}
    return vec4u(at0, at1, at2, at3);
{% else %}
    return at0 + lanes * p.{{name}}_stride{{slow_rank + fast_rank - 1}};
{% endif %}
{% endif %}
}
{% endfor %}

{% set leaves = steps | selectattr(0, "in", ["load", "position"]) | list %}
fn element({% for _, dtype, name, _ in leaves %}{{name}}: {{dtype}}, {% endfor %}) -> {{T}} {
{% for kind, dtype, name, arguments in steps %}
{% set listed %}{% for argument in arguments %}v{{argument}}{{"" if loop.last else ", "}}{% endfor %}{% endset %}
{% if kind in ["load", "position"] %}
    let v{{loop.index0}} = {{name}};
{% elif kind == "scalar" %}
    let v{{loop.index0}} = {{name}}();
{% elif kind == "gather" %}
    let v{{loop.index0}} = {{name}}_load(bitcast<u32>({{listed}}));
{% elif kind == "call" %}
    // Each result is rounded as if it had been stored, so that fusion changes no bit.
    let v{{loop.index0}} = opaque_{{dtype}}({{name}}({{listed}}));
{% else %}
    let v{{loop.index0}} = v{{arguments[2]}};
    if v{{loop.index0}} { {{name}}_{{kind}}(bitcast<u32>(v{{arguments[0]}}), v{{arguments[1]}}); }
{% endif %}
{% endfor %}
    return v{{steps | length - 1}};
}

// Lanes past the end hold arbitrary values.
fn evaluate(slow: u32, first: u32) -> {{T}}x4 {
{% for kind, dtype, name, _ in leaves %}
{% set pattern = dict(patterns)[name] %}
    let {{name}}_at = {{name}}_positions(slow, first);
{% if kind == "position" %}
    let {{name}} = bitcast<vec4i>({{name}}_at + p.{{name}}_start);
{% elif pattern in ["flat", "wide"] %}
    let {{name}} = {{name}}_load4({{name}}_at.x);
{% elif pattern in ["constant", "repeated"] %}
    let {{name}}_value = {{name}}_load({{name}}_at.x);
    let {{name}} = {{dtype}}x4({{name}}_value, {{name}}_value, {{name}}_value, {{name}}_value);
{% else %}
    let {{name}} = {{dtype}}x4({% for lane in range(4) %}{{name}}_load({{name}}_at[{{lane}}]), {% endfor %});
{% endif %}
{% endfor %}
    var values: {{T}}x4;
{% for lane in range(4) %}
    {# An arbitrary value must not become an address. #}
    {% if indirect %}if first + {{lane * pitch}}u < p.fast_count {% endif %}{ values[{{lane}}] = element({% for leaf in leaves %}{{leaf[2]}}[{{lane}}], {% endfor %}); }
{% endfor %}
    return values;
}
