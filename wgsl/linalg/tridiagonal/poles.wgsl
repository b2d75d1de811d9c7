// The first step of a merge: chooses the poles, and puts them in order by counting.
{% from "linalg/tridiagonal/scales.jinja" import M, quantum, faint with context %}
{% set operator = "+" %}
{% include "linalg/tridiagonal/merge.wgsl" %}

// Of the poles: those before this one, those of them with the same base, and all.
alias Share = vec4u;

// An entry of z: from the last row of the first half's vectors, or the first row of the second's.
fn coupling_of(seat: Seat, item: u32) -> {{R}} {
    let half = p.size / 2u;
    let middle = seat.start + half;
    if middle >= seat.end { return 0.0; }
    if item < middle { return forwards_load(middle - 1u) * halves_load((middle - 1u) * half + item - seat.start); }
    return backwards_load(middle) * halves_load(middle * half + item - middle);
}

fn is_pole(coupling: {{R}}) -> bool { return abs(coupling) >= {{2.0 ** faint}}; }

fn base_of(item: u32) -> {{R}} {
    return opaque_{{R}}(round_{{R}}(values_load(item) * {{2.0 ** -quantum}})) * {{2.0 ** quantum}};
}

fn run(group: u32, thread: u32) {
    let seat = take_seat(group, thread);
    let base = base_of(seat.item);
    var share = Share();
    for (var other = seat.start + seat.lane; other < seat.end; other += p.lanes) {
        let rival = base_of(other);
        let tied = (rival == base) & (other < seat.item);
        share += Share(u32((rival < base) | tied), u32(tied), 1u, 0u) * u32(is_pole(coupling_of(seat, other)));
    }
    let counted = across_team(seat, share);
    if seat.lane != 0u { return; }

    let coupling = coupling_of(seat, seat.item);
    let place = seat.start + counted.x;
    ends_store(seat.item, seat.start + counted.z);
    places_store(seat.item, select(seat.end, place, is_pole(coupling)));
    if is_pole(coupling) {
        // An order is below 2^16, so the offsets stay within a quarter of the base's last digit.
        let last_digit = max(exponent_{{R}}(base) - {{M}}, {{quantum}});
        bases_store(place, base);
        offsets_store(place, {{R}}_from_uint32(counted.y) * power_of_two_{{R}}(last_digit - 18));
        couplings_store(place, coupling);
    }
}
