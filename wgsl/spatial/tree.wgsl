// Builds a k-d tree a level at a time. Node 1 is the root, and node `i` has the children `2 i` and
// `2 i + 1`. The nodes of a level take 2^`p.shift` points each, until the points run out.
// `lists` has the points once for each axis: by node, and within a node along that axis. So a
// node's box is at the ends of its lists, and its median in the middle of one.
// A record of `nodes` has the box's least corner, its greatest, the median and the median's axis.
{% if phase in ["mark", "leaves"] %}
fn coordinate_at(axis: u32, position: u32) -> {{K}} {
    return keys_load(axis * p.count + lists_load(axis * p.count + position));
}

fn record_of(start: u32) -> u32 {
    return (p.first_node + (start >> p.shift)) * (2u * p.dimensions + 2u);
}

// The longest axis of the box of the node that begins at `start`.
fn measured(start: u32, stores_box: bool) -> u32 {
    let last = min(start + (1u << p.shift), p.count) - 1u;
    var longest = 0u;
    var most = {{K}}();
    for (var axis = 0u; axis < p.dimensions; axis++) {
        let low = coordinate_at(axis, start);
        let high = coordinate_at(axis, last);
        let side = high - low;
        longest = select(longest, axis, side > most);
        most = max(most, side);
        if stores_box {
            nodes_store(record_of(start) + axis, {{T}}_from_{{K}}(low));
            nodes_store(record_of(start) + p.dimensions + axis, {{T}}_from_{{K}}(high));
        }
    }
    return longest;
}
{% endif %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
{% if phase == "mark" %}
    // A bit for each of 32 entries of a list, which says whether it goes to the left child.
    let list = item / p.pitch;
    let first = item % p.pitch * 32u;
    let start = (first >> p.shift) << p.shift;
    let is_writer = list == 0u && first == start;
    let axis = measured(start, is_writer);
    let middle = start + (1u << (p.shift - 1u));
    let is_whole = middle >= p.count;
    let pivot = lists_load(axis * p.count + min(middle, p.count - 1u));
    let median = keys_load(axis * p.count + pivot);
    if is_writer {
        let at = record_of(start) + 2u * p.dimensions;
        nodes_store(at, where_{{T}}(is_whole, infinity_{{T}}(), {{T}}_from_{{K}}(median)));
        nodes_store(at + 1u, {{T}}(axis));
    }
    var marks = 0u;
    for (var lane = 0u; lane < 32u; lane++) {
        var is_left = first + lane < middle;
        if list != axis && !is_whole {
            // The lists come from a stable sort, so indices break ties.
            let point = lists_load(list * p.count + min(first + lane, p.count - 1u));
            let key = keys_load(axis * p.count + point);
            is_left = less_{{K}}(key, median) || (equal_{{K}}(key, median) && point < pivot);
        }
        marks |= u32(is_left && first + lane < p.count) << lane;
    }
    bits_store(item, marks);
    counts_store(item, countOneBits(marks));
{% elif phase == "move" %}
    // `ends` counts the marks from the start of a node to the end of each word.
    let position = item % p.count;
    let word = item / p.count * p.pitch + position / 32u;
    let marks = bits_load(word) >> (position % 32u);
    let before = ends_load(word) - countOneBits(marks);
    let start = (position >> p.shift) << p.shift;
    let moved = select(position - before + (1u << (p.shift - 1u)), start + before, (marks & 1u) != 0u);
    out_store(item - position + moved, lists_load(item));
{% elif phase == "leaves" %}
    let longest = measured(item << p.shift, true);
{% else %}
    // The leaf that each query falls in.
    var node = 1u;
    while node < p.first_node {
        let at = (node + 1u) * (2u * p.dimensions + 2u) - 2u;
        let coordinate = queries_load(item * p.dimensions + u32(nodes_load(at + 1u)));
        node = 2u * node + u32(coordinate >= nodes_load(at));
    }
    out_store(item, node - p.first_node);
{% endif %}
}
