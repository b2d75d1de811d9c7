// Offers points to searches, a thread to each. The `source` is the "tree" of tree.wgsl, or a "block"
// of distances with a column for each thread. A search keeps its `p.k` nearest in "registers" or
// in a "heap", or else it takes those within its bound, to "count" or to "list" them.
// Its `bounds` are its radius, or the distances so far; what it has `found` are their positions,
// or its count, or where its list goes on. It stops after `p.rounds`, and can be resumed.
{% set is_nearest = sink in ["registers", "heap"] %}
var<private> slot: u32;
var<private> bound: {{T}};

{% if sink == "registers" %}
// Descending, so that the bound comes first. Those past `p.k` are negative, and never move.
{% for i in range(registers) %}
var<private> best{{i}}: {{T}};
var<private> where{{i}}: u32;
{% endfor %}

fn resume() {
{% for i in range(registers) %}
    best{{i}} = -1.0;
    if {{i}}u < p.k {
        best{{i}} = bounds_load((slot + 1u) * p.k - {{i + 1}}u);
        where{{i}} = found_load((slot + 1u) * p.k - {{i + 1}}u);
    }
{% endfor %}
    bound = best0;
}

fn take(distance: {{T}}, position: u32) {
    let passes0 = true;
{% for i in range(1, registers) %}
    let passes{{i}} = distance < best{{i}};
{% endfor %}
{% for i in range(registers) %}
{% for name, new in [("best", "distance"), ("where", "position")] %}
    {{name}}{{i}} = select({{name}}{{i}}, {{"select(%s, %s%d, passes%d)" % (new, name, i + 1, i + 1) if i + 1 < registers else new}}, passes{{i}});
{% endfor %}
{% endfor %}
    bound = best0;
}

fn pause() {
{% for i in range(registers) %}
    if {{i}}u < p.k {
        bounds_store((slot + 1u) * p.k - {{i + 1}}u, best{{i}});
        found_store((slot + 1u) * p.k - {{i + 1}}u, where{{i}});
    }
{% endfor %}
}

{% elif sink == "heap" %}
fn resume() { bound = bounds_load(slot * p.k); }

fn take(distance: {{T}}, position: u32) {
    let root = slot * p.k;
    var hole = 0u;
    var sinks = true;
    while sinks && 2u * hole + 1u < p.k {
        let left = bounds_load(root + 2u * hole + 1u);
        let right = bounds_load(root + min(2u * hole + 2u, p.k - 1u));
        let child = 2u * hole + 1u + u32(right > left);
        let larger = select(left, right, right > left);
        sinks = larger > distance;
        if sinks {
            bounds_store(root + hole, larger);
            found_store(root + hole, found_load(root + child));
            hole = child;
        }
    }
    bounds_store(root + hole, distance);
    found_store(root + hole, position);
    resume();
}

fn pause() {}

{% else %}
var<private> tally: u32;

fn resume() {
    bound = bounds_load(slot / p.splits);
    tally = found_load(slot);
}

fn take(distance: {{T}}, position: u32) {
{% if sink == "list" %}
    pairs_store(2u * tally, slot / p.splits);
    pairs_store(2u * tally + 1u, position);
{% endif %}
    tally++;
}

fn pause() { found_store(slot, tally); }
{% endif %}

fn is_wanted(distance: {{T}}) -> bool { return distance {{"<" if is_nearest else "<="}} bound; }

{% if source == "block" %}
// Each query has `p.splits` searches, which take the points in turn.
fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.queries * p.splits { return; }
    let query = item % p.queries;
    slot = query * p.splits + item / p.queries;
    resume();
    for (var point = item / p.queries; point < p.count; point += p.splits) {
        let distance = block_load(point * p.queries + query);
        if is_wanted(distance) { take(distance, first_point() + point); }
    }
    pause();
}

{% else %}
{% include "spatial/metric.wgsl" %}
{% set D = "%du" % dimensions if dimensions else "p.dimensions" %}
{% for axis in range(dimensions) %}
var<private> query{{axis}}: {{T}};
{% endfor %}

// Its body sees `axis`, and the query's `coordinate` and the `period` along it.
{% macro each_axis() %}
{% for axis in range(dimensions or 1) %}
{% if dimensions %}
    {
        let axis = {{axis}}u;
        let coordinate = query{{axis}};
{% else %}
    for (var axis = 0u; axis < p.dimensions; axis++) {
        let coordinate = queries_load(slot * p.dimensions + axis);
{% endif %}
        let period: {{T}} = {{"axes_load(axis)" if axes else "0.0"}};
{{caller()}}
    }
{% endfor %}
{% endmacro %}

fn distance_to(position: u32) -> {{T}} {
    var total = Total();
{% call each_axis() %}
        total = joined(total, term(coordinate, points_load(position * {{D}} + axis), period));
{% endcall %}
    return finished(total);
}

// No point in a box is nearer than the first of these, nor further than the second.
fn reach_of(record: u32) -> Total {
    var near = Total();
    var far = Total();
{% call each_axis() %}
        let below = opaque_{{T}}(nodes_load(record + axis) - coordinate);
        let above = opaque_{{T}}(coordinate - nodes_load(record + {{D}} + axis));
        let least = max(max(below, above), {{T}}());
        let most = negative_{{T}}(min(below, above));
        let gap = {{"min(least, opaque_%s(period - most))" % T if axes else "least"}};
        near = joined(near, gap_term(gap, period));
{% if counts_boxes %}
        far = joined(far, gap_term(most, period));
{% endif %}
{% endcall %}
    return Total(finished(near), {{"finished(far)" if counts_boxes else "0.0"}});
}

// The query's side of a node's median.
fn side_of(record: u32) -> u32 {
    let axis = u32(nodes_load(record + 2u * {{D}} + 1u));
{% if dimensions %}
    var coordinate = query0;
{% for axis in range(1, dimensions) %}
    coordinate = select(coordinate, query{{axis}}, axis == {{axis}}u);
{% endfor %}
{% else %}
    let coordinate = queries_load(slot * p.dimensions + axis);
{% endif %}
    return u32(coordinate >= nodes_load(record + 2u * {{D}}));
}

// `walks` has three rows: the query of each thread, its next node (0 at the end), and its trail.
// Bit `i` of the trail says that the sibling of the ancestor `i` levels up is yet to be visited.
fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.queries { return; }
    var node = walks_load(p.queries + item);
    if node == 0u { return; }
    var trail = walks_load(2u * p.queries + item);
    slot = walks_load(item);
{% for axis in range(dimensions) %}
    query{{axis}} = queries_load(slot * {{D}} + {{axis}}u);
{% endfor %}
    resume();
    for (var turn = 0u; turn < p.rounds && node != 0u; turn++) {
        // Threads first find a leaf each, so that they read their points together.
        var first = 0u;
        var last = 0u;
        for (var visit = 0u; visit < {{visits}}u && node != 0u && last == 0u; visit++) {
            let level = firstLeadingBit(node);
            let size = p.root_size >> level;
            let start = (node - (1u << level)) * size;
            let end = min(start + size, p.count);
            let record = node * (2u * {{D}} + 2u);
            let reach = reach_of(record);
            var enters = is_wanted(reach.first{{" * slack()" if has_slack}});
{% if counts_boxes %}
            if is_wanted(reach.second) {
                tally += end - start;
                enters = false;
            }
{% endif %}
            if enters && size > {{leaf_size}}u {
                node = 2u * node + {{"side_of(record)" if is_nearest else "0u"}};
                trail = 2u * trail + u32(start + size / 2u < end);
            } else {
                first = select(0u, start, enters);
                last = select(0u, end, enters);
                let up = firstTrailingBit(trail) & 31u;
                node = select((node >> up) ^ 1u, 0u, trail == 0u);
                trail = (trail >> up) ^ 1u;
            }
        }
        for (var position = first; position < last; position++) {
            let distance = distance_to(position);
            if is_wanted(distance) { take(distance, position); }
        }
    }
    pause();
    walks_store(p.queries + item, node);
    walks_store(2u * p.queries + item, trail);
}
{% endif %}
