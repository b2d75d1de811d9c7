// For each label from 1 to `p.count` and each axis: the greatest inverted index, and the greatest
// index plus one. Both start at zero.
fn raise(cell: u32, value: u32) {
    if value > boxes_load(cell) { boxes_atomic_max(cell, value); }
}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
    let label = u32(labels_load(i)) - 1u;
    if label >= p.count { return; }
    var rest = i;
{% for axis in range(rank - 1, -1, -1) %}
    raise((label * {{rank}}u + {{axis}}u) * 2u, ~(rest % p.extent{{axis}}));
    raise((label * {{rank}}u + {{axis}}u) * 2u + 1u, rest % p.extent{{axis}} + 1u);
    rest /= p.extent{{axis}};
{% endfor %}
}
