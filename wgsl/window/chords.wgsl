// The minimum or the maximum of a list of taps. Each has a place along each windowed axis, in a row
// of `taps`. The image may be longer than the result, if it was extended past its edges already.
{% include "window/border.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    var rest = item;
    var base = 0u;
{% for axis in range(rank) | reverse %}
    let index{{axis}} = rest{{" %% p.count%d" % axis if axis}};
    rest /= p.count{{axis}};
{% if axis not in windowed %}
    base += index{{axis}} * p.stride{{axis}};
{% endif %}
{% endfor %}

{% if resumes %}
    var total = {{A}}_from_{{W}}(earlier_load(item));
{% else %}
    var total = {{"highest" if operation == "minimum" else "lowest"}}_{{A}}();
{% endif %}
    for (var tap = p.listed0; tap < p.listed1; tap++) {
        var at = base;
        var filled = false;
{% for axis in windowed %}
        let i{{axis}} = index{{axis}} - p.lead{{axis}} + u32(taps_load({{loop.length}}u * tap + {{loop.index0}}u));
        at += within(i{{axis}}, p.extent{{axis}}) * p.stride{{axis}};
        filled = filled | is_filled(i{{axis}}, p.extent{{axis}});
{% endfor %}
        total = {{operation}}_{{A}}(total, element(at, filled));
    }
    out_store(item, stored(total));
}
