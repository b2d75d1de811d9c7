// A weighted sum over a window of any rank, or the extreme of its elements plus heights. With too
// many taps for one thread it takes several launches, each of which resumes from the one before.
{% include "window/border.wgsl" %}
{% include "window/results.wgsl" %}
{% if operation == "add" %}
{% include "window/weighted.wgsl" %}
{% endif %}
{% from "window/taps.jinja" import find_corner, each_tap %}

fn result(item: u32) -> {{A}} {
{{find_corner(rank, windowed)}}
{% if resumes %}
    var total = {{A}}_from_{{W}}(earlier_load(item));
{% else %}
    var total = {{{"add": "zero", "minimum": "highest", "maximum": "lowest"}[operation]}}_{{A}}();
{% endif %}
{% call(value) each_tap(windowed) %}
{% if operation == "add" %}
            total = with_term(total, {{value}}, tap);
{% else %}
            if mask_load(tap) != 0 {
                // SciPy adds all heights but the first in the image's own type, where sums wrap.
                let value = {{value}};
                let height = heights_load(tap);
                let wrapped = {{A}}_from_{{T}}(add_{{T}}({{T}}_from_{{A}}(value), {{T}}_from_{{A}}(height)));
                total = {{operation}}_{{A}}(total, where_{{A}}(tap == p.first_tap, value + height, wrapped));
            }
{% endif %}
{% endcall %}
    return total;
}
