{# In software, the longer kernel takes twice the time to compile. #}
{% set estimates = T == "float64" and not fxc %}
{% if estimates %}
// The full test of `attempted` in float32: 1 to accept, -1 to reject, or 0 if it is too close to say.
fn estimated_test(d: f32, t: f32, u: f32) -> i32 {
    let log_root = log1p_float32(max(t, -0.875));
    let log_u = moderate_log_float32(u);
    let gap = 3.0 * d * (log_root - t + t * t * (0.5 - t * {{1 / 3}})) - log_u;
    let error = {{2.0 ** -18}} * (1.0 - log_u + 3.0 * d * (abs(log_root) + abs(t) * (1.0 + t * t)));
    return select(0, i32(gap > error) - i32(gap < -error), t > -0.875 && d < 1e12);
}
{% endif %}

// Whether the full test is sure to accept, by log u <= u - 1 and the first term of its series in t.
fn is_well_inside(d: f32, t: f32, high: u32) -> bool {
    let bound = 0.76 * d * (t * t) * (t * t) + {{2.0 ** -18}} * (1.0 + 3.0 * d * abs(t));
    return f32(~high) * {{2.0 ** -32}} * min(1.0, 1.0 + t) > bound && t > -0.5 && d < 1e12;
}

// Marsaglia and Tsang's method: the cube of a shifted normal value.
fn attempted(element: u32, attempt: u32, unused: {{T}}, shape: {{T}}) -> Attempt {
    let boosted = shape < 1.0;
    let d = select(shape, shape + 1.0, boosted) - {{1 / 3}};
    let step = {{1 / 3}} / moderate_sqrt_{{T}}(d);
    let bits = bits_of(element, attempt);
    let x = moderate_sqrt_{{T}}(-2.0 * moderate_log_{{T}}(fraction_at(bits, 0u))) * moderate_sincospi_{{T}}(2.0 * fraction_at(bits, 1u)).x;
    let t = opaque_{{T}}(step * x);
    let near_d = float32_from_{{T}}(min(d, 1e20));
    let near_t = float32_from_{{T}}(t);
    var accepted = is_well_inside(near_d, near_t, bits.high.z);
    if !accepted {
        let u = fraction_at(bits, 2u);
        accepted = u < 1.0 - 0.0331 * (x * x) * (x * x);
        var is_open = !accepted && t > -1.0;
{% if estimates %}
        if is_open {
            let verdict = estimated_test(near_d, near_t, float32_from_float64(u));
            accepted = verdict > 0;
            is_open = verdict == 0;
        }
{% endif %}
        if is_open {
            // The usual test, with the terms that cancel for a large shape taken out.
            let rest = opaque_{{T}}(log1p_{{T}}(t) - t) + t * t * (0.5 - t * {{1 / 3}});
            accepted = moderate_log_{{T}}(u) < d * (3.0 * rest);
        }
    }
    let root = where_{{T}}(accepted, opaque_{{T}}(1.0 + t), one_{{T}}());
    var value = d * opaque_{{T}}(root * root * root);
    // A value for shape + 1, times u^(1 / shape). The floor makes a shape of zero give zero.
    if boosted { value *= exp_{{T}}(moderate_log_{{T}}(fraction_at(bits, 3u)) / max(shape, 1e-30)); }
    return Attempt(accepted, value);
}
