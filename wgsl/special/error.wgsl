// The scaled error function, the inverses, and the logarithm of the normal distribution function.
{% from "math/formats.jinja" import formats %}
{% for T, F, V, U, I, M, BIAS in formats %}

fn positive_erfcx_{{T}}(x: {{T}}) -> {{T}} {
    return divide_{{T}}(erfcx_fit_{{T}}(1.0 / (x + 4.0)), x + 0.5);
}

fn erfcx_{{T}}(x: {{T}}) -> {{T}} {
    var result = positive_erfcx_{{T}}(abs_{{T}}(x));
    if iswithin_{{T}}(x, 0.5) {
        result = exp_{{T}}(x * x) * opaque_{{T}}(fma(-x, erf_series_{{T}}(x * x), 1.0 - x));
    } else if signbit_{{T}}(x) {
        let bounded = bounded_erf_argument_{{T}}(x);
        result = scaled_exp_{{T}}(exact_product_{{T}}(bounded, bounded), 2.0) - result;
    }
    return where_{{T}}(isnan_{{T}}(x), x, result);
}

fn log_ndtr_{{T}}(x: {{T}}) -> {{T}} {
    if less_{{T}}(x, -1.0) {
        return fma(opaque_{{T}}(-0.5 * x), x, log_{{T}}(0.5 * positive_erfcx_{{T}}(-x * root_half_{{T}}.x)));
    }
    return log1p_{{T}}(negative_{{T}}(ndtr_{{T}}(negative_{{T}}(x))));
}

// erfinv(x), given also the complement 1 - |x|. The smaller of the two is exact.
fn inverse_erf_{{T}}(x: {{T}}, complement: {{T}}) -> {{T}} {
    let is_central = complement > 0.5;
    let far = twofold_{{T}}(scalbn_{{T}}(complement, {{2 * M}}) * (2.0 - complement));
    let w = -log_of_twofold_{{T}}(
        select(far, ordered_sum_{{T}}(1.0, -x * x), is_central), select(-{{2 * M}}, 0, is_central)
    );
    var result = x * erfinv_fit_{{T}}(w);
    if w > 4.0 {
        let logarithm = log_{{T}}(w);
        var share: {{T}};
        if logarithm < 3.5 {
            share = erfinv_tail_fit_{{T}}(logarithm);
        } else {
            share = erfinv_far_fit_{{T}}(logarithm);
        }
        result = share * sqrt_{{T}}(w);
    }
    result = copysign_{{T}}(where_{{T}}(iszero_{{T}}(complement), infinity_{{T}}(), result), x);
    return nan_unless_{{T}}(less_equal_{{T}}(0.0, complement), result);
}

fn erfinv_{{T}}(x: {{T}}) -> {{T}} { return inverse_erf_{{T}}(x, opaque_{{T}}(1.0 - abs_{{T}}(x))); }
fn erfcinv_{{T}}(x: {{T}}) -> {{T}} {
    return negative_{{T}}(inverse_erf_{{T}}(opaque_{{T}}(x - 1.0), minimum_{{T}}(x, opaque_{{T}}(2.0 - x))));
}
fn ndtri_{{T}}(p: {{T}}) -> {{T}} {
    let twice = scalbn_{{T}}(p, 1);
    let x = inverse_erf_{{T}}(opaque_{{T}}(twice - 1.0), minimum_{{T}}(twice, opaque_{{T}}(2.0 - twice)));
    return opaque_{{T}}(x) * {{2 ** 0.5}};
}
{% endfor %}
