// Adds to sums[:, b] the weight of each element of x that numbers bin b; without a `W`, counts them.
// A workgroup adds up its block in its own memory first, so that few additions collide. That holds
// `p.depth` words for each of `p.seats` bins. If there are more bins than that, it is `shared_out`:
// a sample of the block decides which get a seat. The rest goes straight to the totals.
var<workgroup> cells: array<atomic<u32>, {{cells}}>;

// A bin, its seat if it has one, and the first of the words that seats hold.
struct Place { bin: u32, seat: u32, is_seated: bool, first_word: u32 }

fn bin_of(number: {{T}}) -> u32 {
    let bin = uint32_from_{{T}}(number){{" - least()" if has_least}};
    // A negative number counts from the end.
    return {{"min(bin, bin + p.bins)" if T.startswith("int") else "bin"}};
}

{% if shared_out %}
// After the seats' words come their owners, each as its number plus one.
fn owner_of(seat: u32) -> u32 { return atomicLoad(&cells[p.depth * p.seats + seat]) - 1u; }
fn seat_of(bin: u32) -> u32 { return (bin * 0x9e3779b9u) >> (32u - firstLeadingBit(p.seats)); }
fn place_of(bin: u32, first_word: u32) -> Place {
    return Place(bin, seat_of(bin), owner_of(seat_of(bin)) == bin, first_word);
}
{% else %}
fn owner_of(seat: u32) -> u32 { return seat; }
fn place_of(bin: u32, first_word: u32) -> Place { return Place(bin, bin, true, first_word); }
{% endif %}

fn add_digit(place: Place, word: u32, digit: u32) -> u32 {
    let row = word - place.first_word;
    if place.is_seated{{" && row < p.depth" if W}} { return atomicAdd(&cells[row * p.seats + place.seat], digit); }
    return sums_atomic_add(word * p.bins + place.bin, digit);
}
{% if W %}
{% include "order/digits.wgsl" %}
{% endif %}

{% if fraction_bits %}
// The first of the words around the mean exponent of each thread's weight. It uses the first cell.
fn window_around(thread: u32, weight: {{W}}) -> u32 {
    let field = field_of(to_bits_{{W}}(weight));
    if field != 0u && field != largest_field { atomicAdd(&cells[0], 0x200000u + field); }
    workgroupBarrier();
    let seen = atomicLoad(&cells[0]);
    workgroupBarrier();
    if thread == 0u { atomicStore(&cells[0], 0u); }
    let middle = (seen & 0x1fffffu) / max(seen >> 21u, 1u) + {{fraction_bits // 2 + 18}}u;
    return min((max(middle, 16u * p.depth) - 16u * p.depth) / 32u, {{digits}}u - p.depth);
}
{% endif %}

fn run(group: u32, thread: u32) {
    let start = group * p.block_size;
    let end = min(p.size, start + p.block_size);
    for (var cell = thread; cell < (p.depth + {{shared_out | int}}u) * p.seats; cell += {{threads}}u) {
        atomicStore(&cells[cell], 0u);
    }
    let sampled = start + thread * (end - start) / {{threads}}u;
{% if shared_out or fraction_bits %}
    workgroupBarrier();
{% endif %}
{% if shared_out %}
    // Whichever thread wins a seat, the totals are the same.
    let claim = bin_of(x_load(sampled));
    atomicStore(&cells[p.depth * p.seats + seat_of(claim)], claim + 1u);
{% endif %}
    let first_word = {{"window_around(thread, weights_load(sampled))" if fraction_bits else "0u"}};
{% if minds_zeros %}
    let minds_zeros = any_negative_zero_load(0u);
{% endif %}
    workgroupBarrier();

{# FXC takes seconds on four copies of `add_term`. #}
{% set lanes = 1 if fxc and W else 4 %}
    for (var first = start + {{lanes}}u * thread; first < end; first += {{lanes * threads}}u) {
        let numbers = {{"x_load4" if lanes > 1 else "x_load"}}(first);
{% if W %}
        let terms = {{"weights_load4" if lanes > 1 else "weights_load"}}(first);
{% endif %}
{% for lane in range(lanes) %}
{% set own = "[%d]" % lane if lanes > 1 else "" %}
        if first + {{lane}}u < end {
            let place = place_of(bin_of(numbers{{own}}), first_word);
            {{"add_term(place, terms%s)" % own if W else "add_digit(place, 0u, 1u)"}};
{% if minds_zeros %}
            if minds_zeros && !is_negative_zero(terms{{own}}) { note(place.bin, not_negative_zero); }
{% endif %}
        }
{% endfor %}
    }
    workgroupBarrier();

    for (var seat = thread; seat < p.seats; seat += {{threads}}u) {
        let total = Place(owner_of(seat), seat, false, 0u);
{% if W %}
        for (var row = 0u; row < p.depth; row++) {
            add_carrying(total, first_word + row, atomicLoad(&cells[row * p.seats + seat]));
        }
{% else %}
        let count = atomicLoad(&cells[seat]);
        if count > 0u { add_digit(total, 0u, count); }
{% endif %}
    }
}
