// What the kernels of a merge share. Two solved halves of a block of p.size indices make the
// matrix D + z z^T. The entries of D whose z counts are the poles, kept in order from the block's
// start. Root k of the secular equation lies between poles k and k + 1.
//
// A team of p.lanes threads takes each index.

struct Seat { thread: u32, lane: u32, item: u32, start: u32, end: u32 }

fn take_seat(group: u32, thread: u32) -> Seat {
    let item = group * ({{threads}}u / p.lanes) + thread / p.lanes;
    let matrix_start = item - item % p.order;
    let start = item - item % p.order % p.size;
    return Seat(thread, thread % p.lanes, item, start, min(start + p.size, matrix_start + p.order));
}

// The includer names the type of a `Share`, and the `operator` that combines those of a team.
var<workgroup> shares: array<Share, {{threads}}>;

fn across_team(seat: Seat, share: Share) -> Share {
    shares[seat.thread] = share;
    workgroupBarrier();
    let first = seat.thread - seat.lane;
    var result = shares[first];
    for (var lane = 1u; lane < p.lanes; lane++) { result {{operator}}= shares[first + lane]; }
    workgroupBarrier();
    return result;
}

// Its value is the sum. Equal bases are told apart by offsets smaller than a rounding error.
struct Pole { base: {{R}}, offset: {{R}} }

fn pole_at(place: u32) -> Pole { return Pole(bases_load(place), offsets_load(place)); }

// a - b, to a few roundings of itself however close they are.
fn difference(a: Pole, b: Pole) -> {{R}} {
    return opaque_{{R}}(opaque_{{R}}(a.base - b.base) + opaque_{{R}}(a.offset - b.offset));
}

// A root is held as a shift from the nearer of its two poles, for the same accuracy.
struct Root { origin: Pole, shift: {{R}} }

fn root_at(place: u32) -> Root { return Root(pole_at(origins_load(place)), shifts_load(place)); }

fn distance_from(root: Root, pole: Pole) -> {{R}} {
    return opaque_{{R}}(difference(pole, root.origin) - root.shift);
}

// shift / (pole - root), which lies between -1 and 1.
fn nearness(root: Root, pole: Pole) -> {{R}} { return root.shift / distance_from(root, pole); }
