// A weighted sum, a minimum or a maximum over a window of any rank. A window with too many taps
// for one thread takes several launches, each of which resumes from the one before.
{% include "window/border.wgsl" %}
{% from "window/taps.jinja" import find_corner, each_tap %}

fn run(group: u32, thread: u32) {
{{find_corner(rank, windowed, threads)}}
{% if resumes %}
    var total = {{A}}_from_{{W}}(earlier_load(item));
{% else %}
    var total = {{{"add": "zero", "minimum": "highest", "maximum": "lowest"}[operation]}}_{{A}}();
{% endif %}
{% call(value) each_tap(windowed) %}
{% if operation == "add" %}
            // As in SciPy, a weight this small is no part of the window, and so hides a NaN.
            let weight = weights_load(tap);
            if less_{{A}}({{2.0 ** -52}}, abs_{{A}}(weight)) {
                total = opaque_{{A}}({{"axpy" if A == "float64" else "mad"}}_{{A}}({{value}}, weight, total));
            }
{% elif has_heights %}
            if mask_load(tap) != 0 {
                // SciPy adds all heights but the first in the image's own type, where sums wrap.
                let value = {{value}};
                let height = heights_load(tap);
                let wrapped = {{A}}_from_{{T}}(add_{{T}}({{T}}_from_{{A}}(value), {{T}}_from_{{A}}(height)));
                total = {{operation}}_{{A}}(total, where_{{A}}(tap == p.first_tap, value + height, wrapped));
            }
{% else %}
            if mask_load(tap) != 0 { total = {{operation}}_{{A}}(total, {{value}}); }
{% endif %}
{% endcall %}
    out_store(item, {{O}}_from_{{A}}(total));
}
