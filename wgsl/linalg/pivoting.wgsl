// How the threads of an LU panel agree on a pivot, in one of `auctions` auctions. One round finds
// an element within 0.1% of the largest. With `lapack`, further rounds find LAPACK's: the first of
// those with the greatest |real| + |imaginary|.
{% set later_digits = "" if not lapack else "z" if R == "float32" else "yz" %}
// The first round is spread over several cells, so that fewer bids wait for each other.
// With subgroupMax here, NVIDIA's driver gives wrong pivots once the registers run out.
{% set cells = 2 if lapack else 4 %}
var<workgroup> bids: array<atomic<u32>, {{4 * auctions}}>;

fn open_auctions(thread: u32) {
    for (var cell = thread; cell < {{4 * auctions}}u; cell += {{threads}}u) { atomicStore(&bids[cell], 0u); }
}

// The digits by which candidates are ordered. Zeros stand for none.
fn merit(x: {{T}}, place: u32) -> vec3u {
{% if lapack %}
    let bits = magnitude_bits_{{R}}({{"x" if T == R else "abs(x.x) + abs(x.y)"}});
    return vec3u({{"bits + 1u, 0u" if R == "float32" else "u32(bits >> 32u) + 1u, u32(bits)"}}, ~place);
{% else %}
    return vec3u(pivot_size(x) + 1u, 0u, 0u);
{% endif %}
}

fn beats(a: vec3u, b: vec3u) -> bool {
    return (a.x > b.x) | ((a.x == b.x) & ((a.y > b.y) | ((a.y == b.y) & (a.z > b.z))));
}

// Every thread of the workgroup calls this together.
fn wins_auction(auction: u32, best: vec3u, lane: u32) -> bool {
    let first = 4u * auction;
    let bid = {{"best.x" if lapack else "pivot_bid(best.x, lane)"}};
    atomicMax(&bids[first + lane % {{cells}}u], bid);
    workgroupBarrier();

    var highest = 0u;
{% for cell in range(cells) %}
    highest = max(highest, atomicLoad(&bids[first + {{cell}}u]));
{% endfor %}
    var leads = bid == highest;
{% for digit in later_digits %}
    if leads { atomicMax(&bids[first + {{cells + loop.index0}}u], best.{{digit}}); }
    workgroupBarrier();
    leads &= atomicLoad(&bids[first + {{cells + loop.index0}}u]) == best.{{digit}};
{% endfor %}
    return leads;
}
