// Solves the secular equation 1 + sum(z^2 / (pole - root)) = 0, by bisecting the bits of each
// root's shift. That takes p.steps steps for any poles at all, and ends on neighbouring floats.
{% from "linalg/tridiagonal/scales.jinja" import F, U, BIAS with context %}
{% set operator = "+" %}
{% include "linalg/tridiagonal/merge.wgsl" %}

alias Share = {{R}};

// Whether the true root is no further from the origin than a trial.
fn is_within(seat: Seat, end: u32, trial: Root) -> bool {
    var sum: {{R}} = 0.0;
    for (var place = seat.start + seat.lane; place < end; place += p.lanes) {
        let coupling = couplings_load(place);
        sum = fma(coupling * coupling, nearness(trial, pole_at(place)), sum);
    }
    return across_team(seat, sum) >= -trial.shift;
}

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let has_root = seat.item < ends_load(seat.item);
    let end = select(0u, ends_load(seat.item), has_root);
    let is_last = seat.item + 1u >= end;
    let next = select(seat.item + 1u, seat.item, is_last);
    // No eigenvalue comes near this bound on the last root.
    let reach = select(0.5 * difference(pole_at(next), pole_at(seat.item)), {{F}}({{2.0 ** (headroom + 24)}}), is_last);
    let downwards = !is_within(seat, end, Root(pole_at(seat.item), reach));
    let origin = select(seat.item, next, downwards);

    let pole = pole_at(origin);
    var low = bitcast<{{U}}>(power_of_two_{{R}}({{2 - BIAS}}));
    var high = bitcast<{{U}}>(reach);
    for (var step = 0u; step < p.steps; step++) {
        let middle = (low + high) >> 1u;
        let within = is_within(seat, end, Root(pole, negate_if_{{R}}(downwards, bitcast<{{F}}>(middle))));
        low = select(middle, low, within);
        high = select(high, middle, within);
    }
    if has_root && seat.lane == 0u {
        origins_store(seat.item, origin);
        shifts_store(seat.item, negate_if_{{R}}(downwards, bitcast<{{F}}>(high)));
    }
}
