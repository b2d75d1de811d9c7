// The inverses of the incomplete gamma and beta functions, by Newton's method on the logarithm of the
// smaller tail. That is concave in log(x) and in the log-odds, so any start converges.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// log(tail / p).
fn tail_excess_{{T}}(tail: Tail_{{T}}, p: {{T}}) -> {{V}} {
    return twofold_add_{{T}}(tail.exponent, short_log_ratio_{{T}}(max(tail.factor, least_normal_{{T}}), p));
}

// Whether a step of this relative size leaves an error that needs another.
fn needs_step_{{T}}(excess: {{T}}, step: {{T}}) -> bool {
    return (max(abs(excess), abs(step)) > {{2.0 ** -(M // 2 + 2)}}) & (abs(step) > {{2.0 ** -M}});
}

fn bounded_step_{{T}}(step: {{T}}) -> {{T}} { return minimum_{{T}}(maximum_{{T}}(step, -1e30), 1e30); }

fn gamma_root_{{T}}(a: {{T}}, given: {{T}}, is_upper_given: bool) -> {{T}} {
    if !(less_equal_{{T}}(0.0, a) & isprobability_{{T}}(given)) { return nan_{{T}}(); }
    let upper = is_upper_given != (given > 0.5);
    let p = minimum_{{T}}(given, 1.0 - given);
    if iszero_{{T}}(p) { return where_{{T}}(upper, infinity_{{T}}(), 0.0); }
    if !isregular_{{T}}(a) { return nan_{{T}}(); }
    var x = max(a, 1.0);
    var root = x;
    var goes_on = true;
    for (var turn = hidden_zero; goes_on & (turn < 30u); turn++) {
        let tail = gamma_tail_{{T}}(a, x, upper);
        let excess = tail_excess_{{T}}(tail, p).x;
        let step = bounded_step_{{T}}(negate_if_{{T}}(!upper, excess) / tail.rate);
        // To the right the upper tail falls as exp(-x), so there the step is in x itself.
        root = scaled_exp_{{T}}(twofold_{{T}}(step), x);
        if (upper & (step > 0.0)) | (abs(step) < {{2.0 ** -(M // 2 + 2)}}) { root = fma(x, step, x); }
        goes_on = needs_step_{{T}}(excess, step) & ((x > least_normal_{{T}}) | (step > 0.0)) & isfinite_{{T}}(root);
        x = max(root, least_normal_{{T}});
    }
    return root;
}
fn gammaincinv_{{T}}(a: {{T}}, p: {{T}}) -> {{T}} { return gamma_root_{{T}}(a, p, false); }
fn gammainccinv_{{T}}(a: {{T}}, p: {{T}}) -> {{T}} { return gamma_root_{{T}}(a, p, true); }

// A point x and y = 1 - x. Where one would underflow, the log-odds lack `rest`.
struct Shares_{{T}} { x: {{T}}, y: {{T}}, rest: {{V}} }

// Where betainc(a, b, x) is p, for 0 < p <= 1/2.
fn lower_beta_root_{{T}}(a: {{T}}, b: {{T}}, p: {{T}}) -> Shares_{{T}} {
    let least = normal_divide_{{T}}(max(min(a, b), 1.0), max(a, 1.0) + max(b, 1.0));
    var at = select({{V}}(1.0 - least, least), {{V}}(least, 1.0 - least), a < b);
    var excess = {{V}}();
    var is_stuck = false;
    var goes_on = true;
    for (var turn = hidden_zero; goes_on & (turn < 30u); turn++) {
        let is_left = at.x < at.y;
        let small = twofold_{{T}}(min(at.x, at.y));
        let large = ordered_sum_{{T}}(1.0, negative_{{T}}(small.x));
        let x = where_{{T}}(is_left, small.x, large.x);
        let y = where_{{T}}(is_left, large.x, small.x);
        let tail = beta_tail_{{T}}(a, b, select(large, small, is_left), select(small, large, is_left));
        excess = tail_excess_{{T}}(tail, p);
        let step = bounded_step_{{T}}(-excess.x / tail.rate);
        is_stuck = (small.x <= least_normal_{{T}}) & (is_left == (step < 0.0));
        // To the left the tail falls as a power of x, so there the step is in log(x).
        let fall = where_{{T}}(step < 0.0, y * step, negative_{{T}}(step));
        let change = expm1_{{T}}(fall);
        let kept = where_{{T}}(fall > -0.5, 1.0 + change, exp_{{T}}(fall));
        let sum = where_{{T}}(fall > -0.5, fma(y, change, 1.0), fma(y, kept, x));
        let leftwards = {{V}}(max(x * kept, least_normal_{{T}}), fma(-x, change, y));
        let rightwards = {{V}}(x / sum, max(y * kept / sum, least_normal_{{T}}));
        at = select(select(rightwards, leftwards, step < 0.0), at, is_stuck);
        goes_on = needs_step_{{T}}(excess.x, step) & !is_stuck;
    }
    var rest = {{V}}();
    if is_stuck {
        // By now this tail is a multiple of x^a, or the other one of y^b. Below the bound on a, any
        // excess makes x underflow.
        let to_left = twofold_divide_{{T}}(twofold_negative_{{T}}(excess), twofold_{{T}}(max(a, {{2.0 ** (-3 * M)}})));
        let to_right = log1p_{{T}}(-expm1_{{T}}(excess.x) * (p / (1.0 - p))) / b;
        rest = select(twofold_{{T}}(bounded_step_{{T}}(to_right)), to_left, at.x < at.y);
    }
    return Shares_{{T}}(at.x, at.y, rest);
}

// Where either tail is `given`. The shares are NaN for arguments outside the domain.
fn beta_root_{{T}}(a: {{T}}, b: {{T}}, given: {{T}}, is_upper_given: bool) -> Shares_{{T}} {
    let invalid = Shares_{{T}}(nan_{{T}}(), nan_{{T}}(), {{V}}());
    if !(ispositive_{{T}}(a) & ispositive_{{T}}(b) & isprobability_{{T}}(given)) { return invalid; }
    let upper = is_upper_given != (given > 0.5);
    let p = minimum_{{T}}(given, 1.0 - given);
    if iszero_{{T}}(p) { return Shares_{{T}}({{F}}(upper), {{F}}(!upper), {{V}}()); }
    if isinf_{{T}}(a) | isinf_{{T}}(b) { return invalid; }
    if (a == 1.0) & (b == 1.0) { return Shares_{{T}}(where_{{T}}(upper, 1.0 - p, p), where_{{T}}(upper, p, 1.0 - p), {{V}}()); }
    if (a == b) & (p == 0.5) { return Shares_{{T}}(0.5, 0.5, {{V}}()); }
    let at = lower_beta_root_{{T}}(where_{{T}}(upper, b, a), where_{{T}}(upper, a, b), p);
    if upper { return Shares_{{T}}(at.y, at.x, twofold_negative_{{T}}(at.rest)); }
    return at;
}

{% for name, upper in [("betaincinv", "false"), ("betainccinv", "true")] %}
fn {{name}}_{{T}}(a: {{T}}, b: {{T}}, p: {{T}}) -> {{T}} {
    let at = beta_root_{{T}}(a, b, p, {{upper}});
    let x = where_{{T}}(at.x < at.y, scaled_exp_{{T}}(at.rest, at.x), 1.0 - at.y);
    return nan_unless_{{T}}(!isnan_{{T}}(at.x), x);
}
{% endfor %}
{% endfor %}
