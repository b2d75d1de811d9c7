// A piecewise polynomial at each position in `x`, for `p.width` sets of coefficients of type `V`.
// They are those of powers in each interval, highest first, or else of B-splines of a `degree`.
// The breakpoints are the `p.count` knots from `p.first`.
{% include "splines/interval.wgsl" %}

// One step of the Cox-de Boor recurrence: shares out B-spline `n` of those of degree `j - 1`.
{% macro shared_out(j, n) %}
    {
        let right = knots_load(i + {{n}} + 1u);
        let left = knots_load(i + {{n}} + 1u - {{j}});
        let share = where_{{T}}(equal_{{T}}(left, right), 0.0, divide_{{T}}(basis[{{n}}], right - left));
        let derives = {{j}} + p.nu > {{degree}}u;
        basis[{{n}}] = carried + share * select(opaque_{{T}}(right - at), -{{T}}({{j}}), derives);
        carried = share * select(opaque_{{T}}(at - left), {{T}}({{j}}), derives);
    }
{% endmacro %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let column = item % p.width;
    let start = knots_load(p.first);
    let end = knots_load(p.first + p.count - 1u);
    var at = {{T}}_from_{{X}}(x_load(item / p.width));
{% if is_periodic %}
    at = opaque_{{T}}(start + remainder_{{T}}(opaque_{{T}}(at - start), opaque_{{T}}(end - start)));
{% endif %}
    let is_inside = less_equal_{{T}}(min(start, end), at) && less_equal_{{T}}(at, max(start, end));
    let i = p.first + interval_of(at, p.first, p.count, end < start);
    var total = {{V}}();
{% if degree is none %}
    let offset = opaque_{{T}}(at - knots_load(i));
    var power = {{T}}(1.0);
    for (var row = p.rows; row > 0u; row--) {
        total += c_load(((row - 1u) * (p.count - 1u) + i) * p.width + column) * power;
        power *= offset;
    }
{% else %}
    var basis: array<{{T}}, {{degree + 1}}>;
    var carried = {{T}}();
    basis[0] = select({{T}}(1.0), {{T}}(), p.nu > {{degree}}u);
{% if degree <= 5 and not fxc %}
{% for j in range(1, degree + 1) %}
    carried = 0.0;
{% for n in range(j) %}{{shared_out("%du" % j, "%du" % n)}}{% endfor %}
    basis[{{j}}] = carried;
{% endfor %}
{% for n in range(degree + 1) %}
    total += c_load((i - {{degree - n}}u) * p.width + column) * basis[{{n}}];
{% endfor %}
{% else %}
    for (var j = 1u; j <= {{degree}}u; j++) {
        carried = 0.0;
        for (var n = 0u; n < j; n++) {
{{shared_out("j", "n")}}
        }
        basis[j] = carried;
    }
    for (var n = 0u; n <= {{degree}}u; n++) {
        total += c_load((i + n - {{degree}}u) * p.width + column) * basis[n];
    }
{% endif %}
{% endif %}
    let has_value = is_inside || (p.extrapolates != 0u && !isnan_{{T}}(at));
    out_store(item, where_{{V}}(has_value, total, {{V}}_from_{{T}}(nan_{{T}}())));
}
