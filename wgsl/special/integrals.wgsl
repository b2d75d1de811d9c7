// The exponential integrals, and the complete elliptic integrals.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

fn exp1_{{T}}(x: {{T}}) -> {{T}} {
    if less_{{T}}(1.0, x) {
        return scaled_exp_{{T}}(twofold_{{T}}(-x), divide_{{T}}(exp1_far_fit_{{T}}(1.0 / (x + 4.0)), x));
    }
    let rest = opaque_{{T}}(opaque_{{T}}(x - 0.5) - log_{{T}}(x));
    return where_{{T}}(isregular_{{T}}(rest), rest + exp1_fit_{{T}}(x), rest);
}

fn expi_{{T}}(x: {{T}}) -> {{T}} {
    if !ispositive_{{T}}(x) { return negative_{{T}}(exp1_{{T}}(abs_{{T}}(x))); }
    if x < 6.0 {
        // Both terms vanish at the root, so the result keeps its digits there.
        let gap = opaque_{{T}}(x - expi_root_{{T}}.x) - expi_root_{{T}}.y;
        return fma(gap, expi_fit_{{T}}(x), log_ratio_{{T}}(twofold_{{T}}(x), expi_root_{{T}}, 0).x);
    }
    let inverse = reciprocal_{{T}}(x);
    var share: {{T}};
    if x < 16.0 {
        share = expi_middle_fit_{{T}}(inverse);
    } else if x < 48.0 {
        share = expi_tail_fit_{{T}}(inverse);
    } else {
        share = expi_far_fit_{{T}}(inverse);
    }
    return where_{{T}}(x > exp_limit_{{T}}, infinity_{{T}}(), scaled_exp_{{T}}(twofold_{{T}}(x), share * inverse));
}

// (ellipk(m), ellipe(m)), given also the complement 1 - m. The smaller of the two is exact.
fn elliptic_pair_{{T}}(m: {{T}}, complement: {{T}}) -> {{V}} {
    // A negative parameter is carried to m / (m - 1).
    let is_carried = isnegative_{{T}}(m);
    let near = where_{{T}}(is_carried, divide_{{T}}(-m, complement), m);
    let far = where_{{T}}(is_carried, reciprocal_{{T}}(complement), complement);
    let x = minimum_{{T}}(near, far);
    let slopes = {{V}}(ellipk_fit_{{T}}(x), ellipe_fit_{{T}}(x));
    var pair = 0.5 * pi_{{T}}.x * (1.0 + x * slopes);
    if far < near {
        let weight = 0.5 * negate_if_{{T}}(!is_carried, log_{{T}}(complement));
        pair = {{V}}(
            fma(weight, fma(x, slopes.x, 1.0), ellipk_rest_fit_{{T}}(x)),
            fma(x, fma(weight, slopes.x - slopes.y, ellipe_rest_fit_{{T}}(x)), 1.0),
        );
    }
    let root = where_{{T}}(is_carried, sqrt_{{T}}(complement), 1.0);
    if isregular_{{T}}(complement) & !signbit_{{T}}(complement) { return {{V}}(pair.x / root, pair.y * root); }
    if iszero_{{T}}(complement) { return {{V}}(infinity_{{T}}(), 1.0); }
    return select({{V}}(nan_{{T}}()), {{V}}(0.0, infinity_{{T}}()), ispositive_{{T}}(complement));
}

fn ellipk_{{T}}(m: {{T}}) -> {{T}} { return elliptic_pair_{{T}}(m, opaque_{{T}}(1.0 - m)).x; }
fn ellipkm1_{{T}}(p: {{T}}) -> {{T}} { return elliptic_pair_{{T}}(opaque_{{T}}(1.0 - p), p).x; }
fn ellipe_{{T}}(m: {{T}}) -> {{T}} { return elliptic_pair_{{T}}(m, opaque_{{T}}(1.0 - m)).y; }
{% endfor %}
