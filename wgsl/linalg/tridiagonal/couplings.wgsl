// Replaces z by the vector for which the computed roots are exact (Gu and Eisenstat). Eigenvectors
// made from that are orthogonal, however close the roots lie.
{% set operator = "*" %}
{% include "linalg/tridiagonal/merge.wgsl" %}

alias Share = {{R}};

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let end = ends_load(seat.item);
    let last = select(0u, end - 1u, seat.item < end);
    let own = pole_at(seat.item);
    // Each root is paired with the pole beyond it, which keeps their ratio below 1. Most ratios are
    // nearly 1, and their product is kept as its difference from 1, so that its roundings do not
    // add up.
    var product: {{R}} = 1.0;
    var excess: {{R}} = 0.0;
    let slight = {{R}}_from_uint32(p.lanes) / {{R}}_from_uint32(p.size);
    for (var place = seat.start + seat.lane; place < last; place += p.lanes) {
        let root = root_at(place);
        let beyond = pole_at(place + u32(place >= seat.item));
        let width = difference(own, beyond);
        let change = distance_from(root, beyond) / width;
        if change > -0.5 * slight {
            excess += fma(excess, change, change);
        } else {
            product *= distance_from(root, own) / width;
        }
    }
    product = across_team(seat, fma(product, excess, product));
    if seat.item < end && seat.lane == 0u {
        let size = sqrt(product * -distance_from(root_at(last), own));
        couplings_store(seat.item, copysign_{{R}}(size, couplings_load(seat.item)));
    }
}
