// Reduces each matrix to upper Hessenberg form, and starts its Schur vectors.
{% include "linalg/eig/common.wgsl" %}
{% include "linalg/eig/reflections.wgsl" %}

var<workgroup> direction: array<{{T}}, {{threads}}>;

{% for name, matrix, at in [("column", "entry", "k, seat.lane"), ("row", "entry", "seat.lane, k"), ("basis", "basis", "seat.lane, k")][:2 + vectors] %}
{% set inward, outward = ("conj_" ~ T, "") if name == "column" else ("", "conj_" ~ T) %}
fn reflect_{{name}}(seat: Seat, head: u32, end: u32, tau: {{T}}) {
    var sum = {{T}}();
    for (var k = head; k < end; k++) {
        sum = mad_{{T}}({{inward}}(direction[seat.first + k]), {{matrix}}(seat, {{at}}), sum);
    }
    sum = negative_{{T}}(multiply_{{T}}({{inward}}(tau), sum));
    for (var k = head; k < end; k++) {
        set_{{matrix}}(seat, {{at}}, mad_{{T}}({{outward}}(direction[seat.first + k]), sum, {{matrix}}(seat, {{at}})));
    }
}
{% endfor %}

fn clear_column(seat: Seat, column: u32) {
    let head = column + 1u;
    var largest = zero_{{R}}();
    for (var row = head + 1u; row < order_if(seat.taken); row++) {
        largest = max(largest, size_{{T}}(entry(seat, row, column)));
    }
    let reflects = largest > negligible_size();
    var tau = {{T}}();
    var kept = {{T}}();
    if reflects {
        let leading = entry(seat, head, column);
        let level = level_of(max(largest, size_{{T}}(leading)));
        var others = zero_{{R}}();
        for (var row = head + 1u; row < order_if(seat.taken); row++) {
            others += norm_{{T}}(lowered_{{T}}(entry(seat, row, column), level));
        }
        let reflector = reflector_of(lowered_{{T}}(leading, level), others);
        let own = multiply_{{T}}(lowered_{{T}}(entry(seat, max(head, seat.lane), column), level), reflector.factor);
        direction[seat.first + seat.lane] = where_{{T}}(seat.lane == head, one_{{T}}(), own);
        tau = reflector.tau;
        if seat.lane == head { kept = {{T}}_from_{{R}}(reflector.length * power_of_two_{{R}}(level)); }
    }
    share_entries();
    if seat.taken & (seat.lane >= head + u32(!reflects)) { set_entry(seat, seat.lane, column, kept); }
    reflect_column(seat, head, order_if(reflects & (seat.lane >= head)), tau);
    share_entries();
    reflect_row(seat, head, order_if(reflects), tau);
{% if vectors %}
    reflect_basis(seat, head, order_if(reflects), tau);
{% endif %}
    share_entries();
}

fn run(group: u32, thread: u32) {
    let seat = seat_of(group, thread);
{% if vectors %}
    for (var column = 0u; column < order_if(seat.taken); column++) {
        set_basis(seat, seat.lane, column, where_{{T}}(column == seat.lane, one_{{T}}(), {{T}}()));
    }
{% endif %}
    take_matrix(seat);
    for (var column = 0u; column + 2u < p.n; column++) { clear_column(seat, column); }
    give_matrix(seat);
}
