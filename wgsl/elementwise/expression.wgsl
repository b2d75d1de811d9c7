// Computes the parts of a program four elements at a time, for every generated kernel.
// The space is `slow` axes by `fast` axes, each numbered in C order. A quad is four elements
// `pitch` apart in the fast numbering. With `ragged`, it may span rows of the fast axes.
{% set operand = dict(operands) %}

{% for side, rank in [("slow", slow_rank), ("fast", fast_rank)] if rank %}
fn {{side}}_coordinates(index: u32) -> array<u32, {{rank}}> {
    let rest{{rank - 1}} = index;
{% for axis in range(rank - 1, 0, -1) %}
    let rest{{axis - 1}} = rest{{axis}} / p.{{side}}_extent{{axis - 1}};
{% endfor %}
    return array(
        rest0,
{% for axis in range(1, rank) %}
        rest{{axis}} - rest{{axis - 1}} * p.{{side}}_extent{{axis - 1}},
{% endfor %}
    );
}
{% endfor %}

{% if ragged and pitch == 1 %}
// The coordinates of the next element, with no division. The last element is its own successor.
fn following(at: array<u32, {{fast_rank}}>, moves: bool) -> array<u32, {{fast_rank}}> {
    let carry{{fast_rank - 1}} = moves;
{% for axis in range(fast_rank - 1, 0, -1) %}
    let next{{axis}} = at[{{axis}}] + u32(carry{{axis}});
    let carry{{axis - 1}} = next{{axis}} == p.fast_extent{{axis - 1}};
{% endfor %}
    return array(at[0] + u32(carry0), {% for axis in range(1, fast_rank) %}select(next{{axis}}, 0u, carry{{axis - 1}}), {% endfor %});
}
{% endif %}

// The positions, under each set of strides, of the four elements from `first`.
// Lanes past the end repeat the last element.
{% for name, kind in walks %}
fn {{name}}_positions(slow: u32, first: u32) -> vec4u {
    var base = 0u;
{% if slow_rank %}
    let outer = slow_coordinates(slow);
{% for axis in range(slow_rank) %}
    base += outer[{{axis}}] * p.{{name}}_stride{{axis}};
{% endfor %}
{% endif %}
    let lanes = min(vec4u(0u, 1u, 2u, 3u) * {{pitch}}u, vec4u(p.fast_count - 1u - first));
{% if kind == "run" %}
    return base + first + lanes;
{% elif kind == "constant" %}
    return vec4u(base);
{% else %}
{% for lane in range(4 if ragged else 1) %}
{% if lane and pitch == 1 %}
    let inner{{lane}} = following(inner{{lane - 1}}, lanes[{{lane}}] == {{lane}}u);
{% else %}
    let inner{{lane}} = fast_coordinates(first + lanes[{{lane}}]);
{% endif %}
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

{% for part in parts %}
{% set steps = dict(part.steps) %}
{% set inputs = part.steps | selectattr("1.kind", "in", ["load", "position", "held"]) | map(attribute=1) | list %}
struct Element_{{part.name}} { {% for n in part.results %}v{{n}}: {{steps[n].dtype}}, {% endfor %} }
struct Quad_{{part.name}} { {% for n in part.results %}v{{n}}: {{steps[n].dtype}}x4, {% endfor %} }

fn element_{{part.name}}({% for step in inputs %}in_{{step.name}}: {{step.dtype}}, {% endfor %}live: bool) -> Element_{{part.name}} {
{% for n, (kind, dtype, name, arguments) in part.steps %}
{% if kind == "call" %}
    // Each result is rounded as if it had been stored, so that fusion changes no bit.
    let v{{n}} = opaque_{{dtype}}({{name}}(v{{arguments | join(", v")}}));
{% elif kind == "user" %}
    let v{{n}} = {{name}}(v{{arguments | join(", v")}});
{% elif kind in ["load", "position", "held"] %}
    let v{{n}} = in_{{name}};
{% elif kind == "scalar" %}
    let v{{n}} = {{name}}();
{% elif kind == "lookup" %}
    let v{{n}} = {{name}}_load(min(bitcast<u32>(v{{arguments[0]}}) + p.{{name}}_start, p.{{name}}_last));
{% else %}
    let v{{n}} = live & v{{arguments[2]}};
    if v{{n}} { {{name}}_{{kind}}(bitcast<u32>(v{{arguments[0]}}), v{{arguments[1]}}); }
{% endif %}
{% endfor %}
    return Element_{{part.name}}(v{{part.results | join(", v")}});
}

// Makes the part's stores, `shift` elements on. Lanes past the end hold arbitrary values.
fn quad_{{part.name}}(slow: u32, first: u32, shift: u32) -> Quad_{{part.name}} {
{% for kind, dtype, name, _ in inputs if kind != "held" %}
{% set walk, pattern, clamped = operand[name] %}
{% if clamped %}
    let {{name}}_at = min({{walk}}_positions(slow, first) + p.{{name}}_start, vec4u(p.{{name}}_last));
{% else %}
    let {{name}}_at = {{walk}}_positions(slow, first);
{% endif %}
{% if kind == "position" %}
    let {{name}} = bitcast<vec4i>({{name}}_at + p.{{name}}_start);
{% elif pattern in ["flat", "wide"] %}
    let {{name}} = {{name}}_load4({{name}}_at.x{{" & ~3u" if clamped else ""}});
{% elif pattern in ["constant", "repeated"] %}
    let {{name}}_value = {{name}}_load({{name}}_at.x);
    let {{name}} = {{dtype}}x4({{name}}_value, {{name}}_value, {{name}}_value, {{name}}_value);
{% else %}
    let {{name}} = {{dtype}}x4({% for lane in range(4) %}{{name}}_load({{name}}_at[{{lane}}]), {% endfor %});
{% endif %}
{% endfor %}
{% set has_users_code = part.steps | selectattr("1.kind", "eq", "user") | list %}
{% for _, dtype, name, _ in inputs if has_users_code %}
    // A user's function might loop for ever on padding, so lanes past the end repeat the first.
    let {{name}}_lanes = {{dtype}}x4({{name}}[0], {% for lane in [1, 2, 3] %}where_{{dtype}}(first + {{lane * pitch}}u < p.fast_count, {{name}}[{{lane}}], {{name}}[0]), {% endfor %});
{% endfor %}
{% set lanes = "_lanes" if has_users_code else "" %}
{% if part.lanes == 4 and fxc and part.is_long(int64) %}
    // FXC's time grows faster than the code, so one copy serves all lanes. The values are rotated
    // through one variable, because FXC reads an array of floats at a varying index as a dot
    // product.
{% for step in inputs %}
    var {{step.name}}_ring = {{step.name}}{{lanes}};
{% endfor %}
{% for lane in range(4) %}
    var lane{{lane}}: Element_{{part.name}};
{% endfor %}
    for (var lane = 0u; lane < 4u + hidden_zero; lane++) {
{% for lane in range(3) %}
        lane{{lane}} = lane{{lane + 1}};
{% endfor %}
        lane3 = element_{{part.name}}({% for step in inputs %}{{step.name}}_ring[0], {% endfor %}first + lane * {{pitch}}u < p.fast_count);
{% for step in inputs %}
        {{step.name}}_ring = {{step.dtype}}x4({% for lane in [1, 2, 3, 3] %}{{step.name}}_ring[{{lane}}], {% endfor %});
{% endfor %}
    }
{% else %}
{% for lane in range(part.lanes) %}
    let lane{{lane}} = element_{{part.name}}({% for step in inputs %}{{step.name}}{{lanes}}[{{lane}}], {% endfor %}first + {{lane * pitch}}u < p.fast_count);
{% endfor %}
{% endif %}
{% for n in part.results %}
    let v{{n}} = {{steps[n].dtype}}x4({% for lane in range(4) %}lane{{lane % part.lanes}}.v{{n}}, {% endfor %});
{% endfor %}
{% for name, n in part.stores %}
{% set walk, pattern, _ = operand[name] %}
    let {{name}}_at = {{walk}}_positions(slow, first) + shift;
    {% if pattern in ["flat", "wide"] %}if first + 3u < p.fast_count { {{name}}_store4({{name}}_at.x, v{{n}}); } else {% endif %}{
{% for lane in range(part.lanes) %}
        if first + {{lane * pitch}}u < p.fast_count { {{name}}_store({{name}}_at[{{lane}}], lane{{lane}}.v{{n}}); }
{% endfor %}
    }
{% endfor %}
    return Quad_{{part.name}}(v{{part.results | join(", v")}});
}
{% endfor %}
