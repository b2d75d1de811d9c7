// The value of a B-spline at a position for each element of `out`. The coefficients `x` are of type
// `T`, and positions are computed in `C`. The spline runs along `axes`; other axes are a batch.
// Positions come from an array ("given"), an affine map ("matrix"), or each axis alone ("scaled").
// Each step is rounded, since the last bit of a position can decide on which side of an edge it is.
{% set taps = order + 1 %}
{% set is_open = mode in ["nearest", "grid-constant"] %}

fn plus(a: {{C}}, b: {{C}}) -> {{C}} { return opaque_{{C}}(a + b); }
fn times(a: {{C}}, b: {{C}}) -> {{C}} { return opaque_{{C}}(a * b); }
fn whole_periods(length: {{C}}, period: {{C}}) -> {{C}} { return floor(divide_{{C}}(length, period)); }

{% if not is_open and mode != "constant" %}
// A position outside an axis, brought back to within one element of it.
fn folded(at: {{C}}, extent: u32) -> {{C}} {
    let n = {{C}}(extent);
    let is_low = at < 0.0;
    if !is_low && at <= n - 1.0 { return at; }
    if extent == 1u { return 0.0; }
    let period = {{{"mirror": "2.0 * n - 2.0", "reflect": "2.0 * n", "wrap": "n - 1.0", "grid-wrap": "n"}[mode]}};
{% if mode in ["wrap", "grid-wrap"] %}
    let beyond = {{"max(plus(-at, -1.0), 0.0)" if mode == "grid-wrap" else "-at"}};
    let turns = whole_periods(select(at, beyond, is_low), period);
    return plus(at, times(period, select(-turns, turns + 1.0, is_low)));
{% else %}
    let phase = plus(abs(at), -times(period, whole_periods(abs(at), period)));
    let back = plus(period, -phase);
{% if mode == "mirror" %}
    return select(phase, back, phase >= select(n, n - 1.0, is_low));
{% else %}
    if is_low { return select(plus(max(phase, 1e-15), -1.0), back, phase > n); }
    return select(phase, plus(back, -1.0), phase >= n);
{% endif %}
{% endif %}
}
{% endif %}

// Which element a tap reads.
fn element_at(index: i32, extent: u32) -> u32 {
{% if is_open %}
    return u32(clamp(index, 0, i32(extent) - 1));
{% else %}
    if index >= 0 && index < i32(extent) { return u32(index); }
    return u32({{{"reflect": "symmetric", "grid-wrap": "wrap"}.get(mode, "reflect")}}_padded_int32(index, i32(extent)));
{% endif %}
}

{% if order %}
alias Weights = array<{{T}}, {{taps}}>;

// The weights of the taps, at a fraction `t` of the way through a piece of the spline.
fn weights_at(t: {{T}}) -> Weights {
{% for piece in pieces[:-1] %}
    let w{{loop.index0}} = opaque_{{T}}({{"(" * (piece | length)}}{% for c in piece %}{{c}}){{" * t + " if not loop.last}}{% endfor %} * {{1 / divisor}});
{% endfor %}
    return Weights({% for k in range(order) %}w{{k}}, {% endfor %}{{T}}(1.0){% for k in range(order) %} - w{{k}}{% endfor %});
}
{% endif %}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
    var base = 0u;
{% if source != "given" %}
    var rest = i;
{% for axis in range(rank - 1, -1, -1) %}
    let index{{axis}} = rest{{" %% p.out_extent%d" % axis if axis}};
    rest /= p.out_extent{{axis}};
{% if axis not in axes %}
    base += index{{axis}} * p.stride{{axis}};
{% endif %}
{% endfor %}
{% endif %}
    var is_finite = true;
    var is_inside = true;
{% for axis in axes %}
{% set row = loop.index0 %}
{% if source == "given" %}
    var at{{axis}} = {{C}}_from_{{G}}(given_load({{row}}u * p.size + i));
{% elif source == "scaled" %}
    var at{{axis}} = plus(times(plus(plus({{C}}(index{{axis}}), m{{4 * row}}()), m{{4 * row + 1}}()), m{{4 * row + 2}}()), m{{4 * row + 3}}());
{% else %}
{% set first = row * (axes | length + 1) %}
    var at{{axis}} = m{{first + axes | length}}();
{% for other in axes %}
    at{{axis}} = plus(at{{axis}}, times({{C}}(index{{other}}), m{{first + loop.index0}}()));
{% endfor %}
{% endif %}
    is_finite = is_finite && isfinite_{{C}}(at{{axis}});
{% if mode == "constant" %}
    is_inside = is_inside && less_equal_{{C}}(0.0, at{{axis}}) && at{{axis}} <= {{C}}(p.extent{{axis}} - 1u);
{% elif not is_open %}
    at{{axis}} = folded(at{{axis}}, p.extent{{axis}});
{% elif margin and C == "float64" %}
    at{{axis}} = plus(at{{axis}}, {{margin}}.0);
{% endif %}
{% endfor %}
    if !(is_finite && is_inside) {
        out_store(i, {{"nan_%s()" % T if is_open and order else "cval()"}});
        return;
    }

{% for axis in axes %}
    let moved{{axis}} = {{"at%d" % axis if order % 2 else "plus(at%d, 0.5)" % axis}};
    let whole{{axis}} = floor(moved{{axis}});
    let first{{axis}} = i32(clamp(whole{{axis}}, -2147483000.0, 2147483000.0)) + {{(margin if C == "float32" else 0) - order // 2}};
{% if order %}
    var weights{{axis}} = weights_at({{T}}(plus(moved{{axis}}, -whole{{axis}})));
{% endif %}
{% endfor %}
{% macro tap(axis, k) %}
    let place{{axis}} = element_at(first{{axis}} + {{k}}, p.extent{{axis}});
{% if order %}
    let weight{{axis}} = weights{{axis}}[{{k}}];
{% endif %}
    let is_past{{axis}} = i32(place{{axis}}) != first{{axis}} + {{k}};
{% endmacro %}
{% macro visit(depth) %}
{% if depth == axes | length %}
    var term = x_load(base{% for axis in axes %} + place{{axis}} * p.stride{{axis}}{% endfor %});
{% if mode == "grid-constant" %}
    term = where_{{T}}(is_past{{axes | join(" || is_past")}}, cval(), term);
{% endif %}
{% for axis in axes if order %}
    term = opaque_{{T}}(term * weight{{axis}});
{% endfor %}
    total = {{"opaque_%s(total + term)" % T if order else "term"}};
{% elif order == 0 or (not fxc and taps ** (axes | length - depth) <= 36) %}
{% for k in range(taps) %}
    {
{{tap(axes[depth], k)}}{{visit(depth + 1)}}
    }
{% endfor %}
{% else %}
    for (var k{{depth}} = 0; k{{depth}} < {{taps}}; k{{depth}}++) {
{{tap(axes[depth], "k%d" % depth)}}{{visit(depth + 1)}}
    }
{% endif %}
{% endmacro %}
    var total = {{T}}();
{{visit(0)}}
    out_store(i, total);
}
