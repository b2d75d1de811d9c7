// The element of one rank in a large window. Each pass over the window finds two more bits of its
// key, by counting the keys below three bounds. A launch takes the bits from `p.bits0` to `p.bits1`.
{% include "window/border.wgsl" %}
{% include "window/key.wgsl" %}
{% from "window/taps.jinja" import find_corner, each_tap %}
{% set U = "uint64" if "64" in A else "uint32" %}

fn with_digit(known: {{U}}, digit: u32, shift: u32) -> {{U}} {
    return known | shift_left_{{U}}({{U}}_from_uint32(digit), shift);
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
{{find_corner(rank, windowed)}}
    var known = {{"earlier_load(item)" if resumes else "zero_%s()" % U}};
    for (var end = p.bits1; end > p.bits0; end -= 2u) {
{% for digit in [1, 2, 3] %}
        let bound{{digit}} = with_digit(known, {{digit}}u, end - 2u);
        var below{{digit}} = 0u;
{% endfor %}
{% call(value) each_tap(windowed) %}
            if {{"mask_load(tap) != 0" if has_holes else "true"}} {
                let key = key_of({{value}});
{% for digit in [1, 2, 3] %}
                below{{digit}} += u32(less_{{U}}(key, bound{{digit}}));
{% endfor %}
            }
{% endcall %}
        let digit = u32(below1 <= p.wanted) + u32(below2 <= p.wanted) + u32(below3 <= p.wanted);
        known = with_digit(known, digit, end - 2u);
    }
    out_store(item, {{"stored(value_of(known))" if ends else "known"}});
}
