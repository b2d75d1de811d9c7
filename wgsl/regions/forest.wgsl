// Union and find on the atomic `parents`. A parent is never after its child, so whatever the order
// of the unions, the root of a component is its first node. With a `budget`, a thread gives up after
// about that many steps, and the forest then joins only nodes that belong together, but not all.
{% if budget %}
var<private> steps: u32;
fn gave_up() -> bool { return steps >= {{budget}}u; }
{% endif %}
{% set and_may = " && !gave_up()" if budget else "" %}
{% set count_step = "steps++;" if budget else "" %}

// It halves the path as it goes.
fn root_of(start: u32) -> u32 {
    var node = start;
    var parent = parents_load(node);
    while parent != node{{and_may}} {
        let grandparent = parents_load(parent);
        if grandparent != parent { parents_atomic_min(node, grandparent); }
        node = parent;
        parent = grandparent;
        {{count_step}}
    }
    return node;
}

fn join(one: u32, other: u32) {
    var a = one;
    var b = other;
    while a != b{{and_may}} {
        let roots = vec2u(root_of(a), root_of(b));
        let later = max(roots.x, roots.y);
        b = min(roots.x, roots.y);
        a = b;
        if later != b {
            // If another thread gave it a parent first, that one is still to be joined.
            let old = parents_atomic_min(later, b);
            a = select(old, b, old == later);
        }
        {{count_step}}
    }
}
