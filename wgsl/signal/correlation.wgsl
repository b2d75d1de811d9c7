// Sums of products with a window of any rank. A thread makes a run of results along the axis
// `along`, and slides its samples through registers, so that each is loaded once for the run.
// Positions before an axis wrap, and so fail the same test as those after it.
{% set others = range(rank) | reject("eq", along) | list %}

fn run(group: u32, thread: u32) {
    var rest = group * {{threads}}u + thread;
    if rest >= p.items { return; }
{% for a in range(rank) | reverse %}
    let index{{a}} = rest % p.grid{{a}}{{" * %du" % length if a == along else ""}};
    rest /= p.grid{{a}};
{% endfor %}
    let at = {% for a in range(rank) %}index{{a}} * p.out_strides{{a}} + {% endfor %}0u;
    let results = p.count - index{{along}};
{% for r in range(length) %}
    var total{{r}} = {{"out_load(at + min(%du, results - 1u) * p.out_strides%d)" % (r, along) if continues else T ~ "()"}};
{% endfor %}

    for (var row = 0u; row < p.rows; row++) {
        var digits = row;
        var source = 0u;
        var tap = 0u;
        var extent = p.x_shape{{along}};
{% for a in others | reverse %}
        let k{{a}} = digits % p.taps_shape{{a}};
        digits /= p.taps_shape{{a}};
        let position{{a}} = index{{a}} + k{{a}} - p.leads{{a}};
        extent = select(0u, extent, position{{a}} < p.x_shape{{a}});
        source += position{{a}} * p.x_strides{{a}};
        tap += k{{a}} * p.taps_strides{{a}};
{% endfor %}
        var position = index{{along}} - p.leads{{along}};
{% for r in range(length - 1) %}
        var sample{{r}} = x_load(select(0u, source + (position + {{r}}u) * p.x_strides{{along}}, position + {{r}}u < extent));
{% endfor %}
        for (var k = 0u; k < p.taps_shape{{along}}; k++) {
            let weight = taps_load(tap + k * p.taps_strides{{along}});
            let newest = position + {{length - 1}}u;
            let sample{{length - 1}} = x_load(select(0u, source + newest * p.x_strides{{along}}, newest < extent));
{% for r in range(length) %}
            total{{r}} = where_{{T}}(position + {{r}}u < extent, mad_{{T}}(sample{{r}}, weight, total{{r}}), total{{r}});
{% if not loop.last %}
            sample{{r}} = sample{{r + 1}};
{% endif %}
{% endfor %}
            position++;
        }
    }
{% for r in range(length) %}
    if {{r}}u < results { out_store(at + {{r}}u * p.out_strides{{along}}, total{{r}}); }
{% endfor %}
}
