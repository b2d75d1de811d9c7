// One level of the scan of a recurrence's states: each gains the few that lie `pitch` chunks apart
// before it, advanced by powers of the transition matrix. A thread makes one element of one state.
// Those products cancel heavily in a narrow filter, so they are twofold: pairs (high, low).

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let row = item % p.size;
    let chunk = item / p.size % p.chunks;
    var total = vec2<{{T}}>(high_load(item), {{T ~ "()" if is_first else "low_load(item)"}});
    // The sum of the terms that are infinite or NaN, which twofold arithmetic cannot hold.
    var unbounded = {{T}}();
    if !isfinite_{{T}}(total.x) { unbounded = total.x; }

    let terms = min({{radix - 1}}u, chunk / p.pitch) * p.size;
    for (var term = 0u; term < terms; term++) {
        let power = term / p.size;
        let column = term % p.size;
        let earlier = item - row - (power + 1u) * p.pitch * p.size + column;
        let entry = 2u * (((p.first_power + power) * p.size + row) * p.size + column);
        let factor = powers_load(entry);
        let state = high_load(earlier);
        if !isfinite_{{T}}(state) {
            // A factor that has underflowed keeps its sign.
            unbounded += where_{{T}}(signbit_{{T}}(factor), negative_{{T}}(state), state);
        } else if !iszero_{{T}}(factor) {
            let product = twofold_multiply_{{T}}(
                vec2<{{T}}>(factor, powers_load(entry + 1u)),
                vec2<{{T}}>(state, {{T ~ "()" if is_first else "low_load(earlier)"}}),
            );
            total = twofold_add_{{T}}(total, product);
        }
    }
    next_high_store(item, where_{{T}}(isfinite_{{T}}(unbounded), total.x, unbounded));
    next_low_store(item, total.y);
}
