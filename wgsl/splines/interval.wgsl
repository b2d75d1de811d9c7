// Which interval of the `count` knots from `first` holds a position, or is nearest to it. Each but
// the last is open at its end. With `descends`, the knots fall.
fn interval_of(at: {{T}}, first: u32, count: u32, descends: bool) -> u32 {
    // Knots are often evenly spaced, so the first two probes are where that would put it.
    let start = float32_from_{{T}}(knots_load(first));
    let span = float32_from_{{T}}(knots_load(first + count - 1u)) - start;
    let guess = u32(clamp((float32_from_{{T}}(at) - start) / span, 0.0, 1.0) * f32(count - 1u));
    var low = 0u;
    var high = max(count, 2u) - 2u;
    for (var turn = 0u; low < high; turn++) {
        let middle = select((low + high + 1u) / 2u, clamp(guess + turn, low + 1u, high), turn < 2u);
        let knot = knots_load(first + middle);
        let is_passed = select(less_equal_{{T}}(knot, at), less_equal_{{T}}(at, knot), descends);
        low = select(low, middle, is_passed);
        high = select(middle - 1u, high, is_passed);
    }
    return low;
}
