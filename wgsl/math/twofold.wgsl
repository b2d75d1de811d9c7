// Twofold numbers: unevaluated sums (high, low) with about twice the digits of one float.
// Every step that must round as written is opaque, since drivers regroup sums and products.
// Operands are finite and far enough from the ends of the range for their low parts to be normal.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

// a + b exactly, if a is zero or at least as large as b.
fn ordered_sum_{{T}}(a: {{T}}, b: {{T}}) -> {{V}} {
    let x = opaque_{{T}}(a);
    let y = opaque_{{T}}(b);
    let high = opaque_{{T}}(x + y);
    return {{V}}(high, opaque_{{T}}(y - opaque_{{T}}(high - x)));
}
fn exact_sum_{{T}}(a: {{T}}, b: {{T}}) -> {{V}} {
    let swap = abs(a) < abs(b);
    return ordered_sum_{{T}}(where_{{T}}(swap, b, a), where_{{T}}(swap, a, b));
}

// Two parts so short that the product of any two is exact, with or without a fused fma.
fn halves_{{T}}(x: {{T}}) -> {{V}} {
    let whole = opaque_{{T}}(x);
    let high = bitcast<{{F}}>(
        (bitcast<{{U}}>(whole) + {{2 ** (M // 2)}}) & ~{{U}}({{2 ** (M // 2 + 1) - 1}})
    );
    return {{V}}(high, opaque_{{T}}(whole - high));
}

// a * b - c, where c is within a few ulp of the product.
fn product_excess_{{T}}(a: {{T}}, b: {{T}}, c: {{T}}) -> {{T}} {
    let x = halves_{{T}}(a);
    let y = halves_{{T}}(b);
    var excess = opaque_{{T}}(fma(x.x, y.x, -opaque_{{T}}(c)));
    excess = opaque_{{T}}(fma(x.x, y.y, excess));
    excess = opaque_{{T}}(fma(x.y, y.x, excess));
    return opaque_{{T}}(fma(x.y, y.y, excess));
}
fn exact_product_{{T}}(a: {{T}}, b: {{T}}) -> {{V}} {
    let high = opaque_{{T}}(opaque_{{T}}(a) * opaque_{{T}}(b));
    return {{V}}(high, product_excess_{{T}}(a, b, high));
}

fn twofold_round_{{T}}(a: {{V}}) -> {{T}} {
    return opaque_{{T}}(opaque_{{T}}(a.x) + opaque_{{T}}(a.y));
}
fn twofold_add_{{T}}(a: {{V}}, b: {{V}}) -> {{V}} {
    let sum = exact_sum_{{T}}(a.x, b.x);
    return ordered_sum_{{T}}(sum.x, sum.y + (a.y + b.y));
}
fn twofold_multiply_{{T}}(a: {{V}}, b: {{V}}) -> {{V}} {
    let product = exact_product_{{T}}(a.x, b.x);
    return {{V}}(product.x, opaque_{{T}}(fma(a.x, b.y, fma(a.y, b.x, product.y))));
}
fn twofold_divide_{{T}}(a: {{V}}, b: {{V}}) -> {{V}} {
    let inverse = opaque_{{T}}(1.0 / b.x);
    let high = opaque_{{T}}(a.x * inverse);
    let rest = fma(-high, b.y, a.y - product_excess_{{T}}(high, b.x, a.x));
    return {{V}}(high, opaque_{{T}}(rest * inverse));
}
fn twofold_sqrt_{{T}}(a: {{V}}) -> {{V}} {
    let high = opaque_{{T}}(sqrt(a.x));
    let rest = a.y - product_excess_{{T}}(high, high, a.x);
    return {{V}}(high, where_{{T}}(a.x > 0.0, 0.5 * rest / high, 0.0));
}
{% endfor %}
