// How an image goes on past its edges. An index before the start has wrapped round, and so
// compares as too large. `p.mode` is a position in `MODES` of `_primitives/window/geometry.py`.
const CONSTANT = 0u;
const NEAREST = 1u;
const WRAP = 2u;
const REFLECT = 3u;

// The index within `n` that stands for `i`.
fn within(i: u32, n: u32) -> u32 {
    if i < n { return i; }
    // FXC takes `bitcast<i32>(i) < 0` to be false after the unsigned test above.
    let is_before = (i >> 31u) != 0u;
    if p.mode <= NEAREST { return select(n - 1u, 0u, is_before); }
    let turn = 2u * n - select(2u, 1u, p.mode == REFLECT);
    let period = select(max(turn + u32(p.mode == REFLECT), 1u), n, p.mode == WRAP);
    var rest = select(i, ~i, is_before);
    if rest >= period { rest %= period; }
    let phase = select(rest, period - 1u - rest, is_before);
    return select(turn - phase, phase, phase < n);
}

// Whether `count` elements from `first` need no border rule.
fn is_inner(first: u32, count: u32, n: u32) -> bool { return (first < n) & (count <= n - first); }

fn is_filled(i: u32, n: u32) -> bool { return (i >= n) & (p.mode == CONSTANT); }

// An element, or the constant, in the type that the kernel works in.
fn element(at: u32, filled: bool) -> {{A}} {
    return where_{{A}}(filled, cval(), {{A}}_from_{{T}}(x_load(at)));
}

// A difference of uint32 that is out of range wraps, as in SciPy, where a plain cast would saturate.
fn stored(value: {{A}}) -> {{O}} {
    return {{"uint32_from_int64(int64_from_float64(value))" if (O, A) == ("uint32", "float64") else "%s_from_%s(value)" % (O, A)}};
}
