// The last step of a merge: each index gets its new eigenvalue, and as its row of `turns` the
// eigenvector of D + z z^T. One that was no pole keeps its value, and gets a row of the identity.
{% set operator = "+" %}
{% include "linalg/tridiagonal/merge.wgsl" %}

alias Share = {{R}};

fn component(root: Root, place: u32) -> {{R}} {
    return couplings_load(place) * nearness(root, pole_at(place));
}

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let own = places_load(seat.item);
    let is_pole = own < seat.end;
    var root = Root();
    var squares: {{R}} = 0.0;
    if is_pole {
        root = root_at(own);
        for (var place = seat.start + seat.lane; place < ends_load(seat.item); place += p.lanes) {
            let x = component(root, place);
            squares = fma(x, x, squares);
        }
    }
    let norm = sqrt(across_team(seat, squares));

    for (var other = seat.start + seat.lane; other < seat.end; other += p.lanes) {
        let place = places_load(other);
        var x = select(zero_{{R}}(), one_{{R}}(), other == seat.item);
        if is_pole && place < seat.end { x = component(root, place) / norm; }
        turns_store(seat.item * min(p.size, p.order) + other - seat.start, x);
    }
    if is_pole && seat.lane == 0u {
        values_store(seat.item, root.origin.base + opaque_{{R}}(root.origin.offset + root.shift));
    }
}
