// A distance as a fold over the coordinates of two points, in `T`. An axis may have a weight or a
// period, as `axes` says. With `rounds`, each step is rounded as written, so that no box is ever
// further away than a point inside it.
{% set is_scaled = metric == "scaled minkowski" %}
{% set has_second = is_scaled or metric in ["braycurtis", "jaccard"] %}
{% set rounded = "opaque_" ~ T if rounds else "" %}
{% set weighted = " * axis_value" if axes == "weights" else "" %}

struct Total { first: {{T}}, second: {{T}} }

// `pow` is too long to compile several times over, in software float64 or under FXC. The short form
// loses few digits where the result is near 1, as in a scaled total.
fn power_of(base: {{T}}, order: {{T}}) -> {{T}} {
{% if is_scaled or is_emulated %}
    return exp_{{T}}(opaque_{{T}}(opaque_{{T}}(log_{{T}}(base)) * order));
{% else %}
    return pow_{{T}}(base, order);
{% endif %}
}

// A scaled total stands for `first * second ^ exponent`, where `second` is its largest gap.
fn joined(a: Total, b: Total) -> Total {
{% if metric == "chebyshev" %}
    return Total(where_{{T}}(!isnan_{{T}}(b.first) && b.first > a.first, b.first, a.first), 0.0);
{% elif is_scaled %}
    let scale = maximum_{{T}}(a.second, b.second);
    let power = power_of(divide_{{T}}(minimum_{{T}}(a.second, b.second), scale), exponent());
    let factor = where_{{T}}(equal_{{T}}(a.second, b.second), 1.0, power);
    let grows = less_{{T}}(a.second, b.second);
    let lesser = opaque_{{T}}(where_{{T}}(grows, a.first, b.first) * factor);
    return Total(opaque_{{T}}(lesser + where_{{T}}(grows, b.first, a.first)), scale);
{% else %}
    return Total({{rounded}}(a.first + b.first), {{"a.second + b.second" if has_second else "0.0"}});
{% endif %}
}

// What an axis adds to a norm. `gap` is not negative, unless it will be squared.
fn gap_term(gap: {{T}}, axis_value: {{T}}) -> Total {
{% set counted = "where_%s(iszero_%s(axis_value), 0.0, gap)" % (T, T) if weighted else "gap" %}
{% if metric == "chebyshev" %}
    return Total({{counted}}, 0.0);
{% elif is_scaled %}
    return Total({{"axis_value" if weighted else "1.0"}}, {{counted}});
{% elif metric == "minkowski" %}
    return Total({{rounded}}(power_of(gap, exponent()){{weighted}}), 0.0);
{% else %}
    return Total({{rounded}}(gap{{" * gap" if metric != "cityblock"}}{{weighted}}), 0.0);
{% endif %}
}

fn term(a: {{T}}, b: {{T}}, axis_value: {{T}}) -> Total {
    let gap = {{"abs_" ~ T if metric not in ["sqeuclidean", "cosine"] or axes == "periods"}}({{rounded}}(a - b));
{% if metric == "canberra" %}
    let sum = abs_{{T}}(a) + abs_{{T}}(b);
    return Total(where_{{T}}(iszero_{{T}}(sum), 0.0, divide_{{T}}(gap{{weighted}}, sum)), 0.0);
{% elif metric == "braycurtis" %}
    return Total(gap{{weighted}}, abs_{{T}}(a + b){{weighted}});
{% elif metric == "hamming" %}
    return Total(where_{{T}}(equal_{{T}}(a, b), 0.0, axis_value), 0.0);
{% elif metric == "jaccard" %}
    let differs = iszero_{{T}}(a) != iszero_{{T}}(b);
    let is_absent = iszero_{{T}}(a) && iszero_{{T}}(b);
    return Total(where_{{T}}(differs, axis_value, 0.0), where_{{T}}(is_absent, 0.0, axis_value));
{% elif metric == "jensenshannon" %}
    // This is (1 + u) log(1 + u) + (1 - u) log(1 - u), regrouped for small u so as not to cancel.
    let sum = a + b;
    let u = divide_{{T}}(gap, sum);
    let is_small = u < 0.5;
    let above = where_{{T}}(is_small, u + u, 1.0 + u) * log1p_{{T}}(u);
    let below = (1.0 - u) * log1p_{{T}}(negative_{{T}}(where_{{T}}(is_small, u * u, u)));
    let both = above + where_{{T}}(equal_{{T}}(u, 1.0), 0.0, below);
    return Total(where_{{T}}(iszero_{{T}}(sum), 0.0, 0.25 * sum * both), 0.0);
{% elif axes == "periods" %}
    return gap_term(min(gap, {{rounded}}(axis_value - gap)), axis_value);
{% else %}
    return gap_term(gap, axis_value);
{% endif %}
}

// Without `root`, a sum of powers is left as it is, since it orders as its root does.
fn finished(total: Total) -> {{T}} {
{% if is_scaled %}
    let root = power_of(total.first, opaque_{{T}}(1.0 / exponent()));
    return where_{{T}}(iszero_{{T}}(total.second), 0.0, opaque_{{T}}(total.second * root));
{% elif metric == "braycurtis" %}
    return divide_{{T}}(total.first, total.second);
{% elif metric == "jaccard" %}
    return where_{{T}}(iszero_{{T}}(total.second), 0.0, divide_{{T}}(total.first, total.second));
{% elif metric == "cosine" %}
    return minimum_{{T}}(0.5 * total.first, 2.0);
{% elif root and metric == "minkowski" %}
    return power_of(total.first, divide_{{T}}(1.0, exponent()));
{% elif root %}
    return sqrt_{{T}}(total.first);
{% else %}
    return total.first;
{% endif %}
}
