// Nearest or linear interpolation at each row of `x`, on a grid whose axes follow one another in
// `knots`. A node has `p.width` values of type `S`, and the results are of type `V`. A point `beyond`
// the grid is extrapolated, or gets `fill`, or has its first such axis noted in `outside`.
{% include "splines/interval.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let column = item % p.width;
    var origin = column * p.stride{{rank}};
    var first = 0u;
    var has_nan = false;
    var first_outside = {{rank}}u;
{% for axis in range(rank) %}
    var fraction{{axis}}: {{T}};
    let step{{axis}} = select(0u, p.stride{{axis}}, p.extent{{axis}} > 1u);
    {
        let at = {{T}}_from_{{X}}(x_load(item / p.width * p.x_stride0 + {{axis}}u * p.x_stride1));
        let last = first + p.extent{{axis}} - 1u;
        let is_inside = less_equal_{{T}}(knots_load(first), at) && less_equal_{{T}}(at, knots_load(last));
        let i = interval_of(at, first, p.extent{{axis}}, false);
        let low = knots_load(first + i);
        let length = opaque_{{T}}(knots_load(min(first + i + 1u, last)) - low);
        fraction{{axis}} = where_{{T}}(first == last, 0.0, divide_{{T}}(opaque_{{T}}(at - low), length));
        origin += i * step{{axis}};
        first = last + 1u;
        has_nan = has_nan || isnan_{{T}}(at);
        first_outside = min(first_outside, select({{axis}}u, {{rank}}u, is_inside));
    }
{% endfor %}
{% if method == "nearest" %}
    var total = values_load(origin{% for axis in range(rank) %} + select(0u, step{{axis}}, fraction{{axis}} > 0.5){% endfor %});
{% else %}
    var total = {{V}}();
{% for axis in range(rank) %}
    let rest{{axis}} = opaque_{{T}}(1.0 - fraction{{axis}});
{% endfor %}
    for (var corner = 0u; corner < {{2 ** rank}}u; corner++) {
        var place = origin;
        var weight = {{T}}(1.0);
{% for axis in range(rank) %}
        let is_far{{axis}} = (corner & {{2 ** (rank - 1 - axis)}}u) != 0u;
        place += select(0u, step{{axis}}, is_far{{axis}});
        weight {{"*=" if axis else "="}} where_{{T}}(is_far{{axis}}, fraction{{axis}}, rest{{axis}});
{% endfor %}
        total += {{V}}_from_{{S}}(values_load(place)) * weight;
    }
{% endif %}
{% if beyond == "fill" %}
    total = where_{{V}}(first_outside < {{rank}}u, fill_load(column * p.fill_stride), total);
{% elif beyond == "note" %}
    if first_outside < {{rank}}u { outside_atomic_min(0u, first_outside); }
{% endif %}
    out_store(item, where_{{V}}(has_nan, {{V}}_from_{{T}}(nan_{{T}}()), total));
}
