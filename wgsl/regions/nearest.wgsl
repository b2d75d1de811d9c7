// The distance transform along the middle of three axes. For each index i of a line, it finds the
// first j (or with `p.last`, the last) at which `combined(costs[j], |i - j|)` is least.
// A cost of type `T` is a distance, or for the Euclidean metric its square.

{% if T == "uint32" %}
fn far() -> u32 { return 0xffffffffu; }
fn cost_of(steps: u32) -> u32 { return steps{{" * steps" if metric == "euclidean"}}; }
fn combined(cost: u32, steps: u32) -> u32 {
    return {{"max(cost, steps)" if metric == "chessboard" else "max(cost, cost + cost_of(steps))"}};
}
{% else %}
fn far() -> {{T}} { return {{1.7976931348623157e308 if T == "float64" else 3.4028234663852886e38}}; }
fn cost_of(steps: u32) -> {{T}} {
    let length = opaque_{{T}}({{T}}(steps) * spacing());
    return opaque_{{T}}(length * length);
}
fn combined(cost: {{T}}, steps: u32) -> {{T}} { return opaque_{{T}}(cost + cost_of(steps)); }
{% endif %}

{% if phase == "pack" %}
// The first axis has only zeros and others, so each line becomes `p.pitch` words of bits.
fn run(group: u32, thread: u32) {
    let index = group * {{threads}}u + thread;
    if index >= p.count { return; }
    let start = index / p.inner % p.pitch * 32u;
    let first = (index / p.inner / p.pitch * p.length + start) * p.inner + index % p.inner;
    var word = 0u;
    for (var bit = 0u; bit < min(32u, p.length - start); bit++) {
        word |= u32(!mask_load(first + bit * p.inner)) << bit;
    }
    bits_store(index, word);
    counts_store(index, u32(word != 0u));
}

{% elif phase == "first" %}
// Which word of a line is the n-th with a bit, from the running counts of such words.
fn nth_word(line: u32, n: u32) -> u32 {
    var low = 0u;
    var high = p.pitch - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if ends_load(line + middle * p.inner) < n { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.count { return; }
    let at = i / p.inner % p.length;
    let line = i / p.inner / p.length * p.pitch * p.inner + i % p.inner;
    let own = line + at / 32u * p.inner;
    let word = bits_load(own);
    var places = vec2u(at / 32u);
    var sides = vec2u(word & (0xffffffffu >> (31u - at % 32u)), word & (0xffffffffu << (at % 32u)));
    if sides.x == 0u && ends_load(own) > u32(word != 0u) {
        places.x = nth_word(line, ends_load(own) - u32(word != 0u));
        sides.x = bits_load(line + places.x * p.inner);
    }
    if sides.y == 0u && ends_load(own) < ends_load(line + (p.pitch - 1u) * p.inner) {
        places.y = nth_word(line, ends_load(own) + 1u);
        sides.y = bits_load(line + places.y * p.inner);
    }
    let before = places.x * 32u + firstLeadingBit(sides.x);
    let after = places.y * 32u + firstTrailingBit(sides.y);
    let is_after = sides.x == 0u || (sides.y != 0u && after - at < at - before + p.last);
    let is_found = word != 0u || any(sides != vec2u());
    let nearest = select(0u, select(before, after, is_after), is_found);
    out_store(i, select(far(), cost_of(max(nearest, at) - min(nearest, at)), is_found));
    chosen_store(i, nearest);
}

{% else %}
// The choice of j never falls as i rises. So each pass takes every `p.step`-th index, and searches
// only between the choices of the pass before, which took every `p.coarse`-th.
fn run(group: u32, thread: u32) {
    let index = group * {{threads}}u + thread;
    if index >= p.count { return; }
    let at = index / p.inner % p.pitch * p.step;
    let line = index / p.inner / p.pitch * p.length * p.inner + index % p.inner;
    var low = 0u;
    var high = p.length - 1u;
    if p.coarse != 0u {
        let left = at - at % p.coarse;
        if left == at { return; }
        low = chosen_load(line + left * p.inner);
        if left + p.coarse < p.length { high = max(low, chosen_load(line + (left + p.coarse) * p.inner)); }
    }
    // It looks outwards from the nearest candidate, until the step alone costs more than the best.
    let start = clamp(at, low, high);
    let gap = max(start, at) - min(start, at);
    let reach = max(start - low, high - start);
    var nearest = start;
    var best = combined(costs_load(line + start * p.inner), gap);
    for (var k = 1u; k <= reach && cost_of(gap + k) <= best; k++) {
        if k <= start - low {
            let cost = combined(costs_load(line + (start - k) * p.inner), gap + k);
            if cost < best || (cost == best && p.last == 0u) { best = cost; nearest = start - k; }
        }
        if k <= high - start {
            let cost = combined(costs_load(line + (start + k) * p.inner), gap + k);
            if cost < best || (cost == best && p.last != 0u) { best = cost; nearest = start + k; }
        }
    }
    out_store(line + at * p.inner, best);
    chosen_store(line + at * p.inner, nearest);
}
{% endif %}
