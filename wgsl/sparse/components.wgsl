// A thread joins the ends of an edge, or else points a node at its root. A chain of parents may be
// as long as the graph, so one that takes too many steps asks for another round.
{% include "regions/forest.wgsl" %}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
{% if phase == "join" %}
    join(u32(rows_load(i)), u32(cols_load(i)));
{% else %}
    let root = root_of(i);
    if root != parents_load(i) { parents_atomic_min(i, root); }
{% endif %}
    if gave_up() { unfinished_atomic_max(0u, 1u); }
}
