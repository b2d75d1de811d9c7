{# In software, the longer kernel takes twice the time to compile. #}
{% set estimates = T == "float64" and not fxc %}
{% if estimates %}
// The full test of `sample` in float32: 1 to accept, -1 to reject, or 0 if it is too close to say.
fn estimated_test(d: f32, t: f32, u: f32) -> i32 {
    let log_root = log1p_float32(max(t, -0.875));
    let log_u = moderate_log_float32(u);
    let gap = 3.0 * d * (log_root - t + t * t * (0.5 - t * {{1 / 3}})) - log_u;
    let error = {{2.0 ** -18}} * (1.0 - log_u + 3.0 * d * (abs(log_root) + abs(t) * (1.0 + t * t)));
    return select(0, i32(gap > error) - i32(gap < -error), t > -0.875 && d < 1e12);
}
{% endif %}

// Marsaglia and Tsang's method: the cube of a shifted normal value.
fn sample(element: u32, shape: {{T}}) -> {{T}} {
    let boosted = shape < 1.0;
    let d = select(shape, shape + 1.0, boosted) - {{1 / 3}};
    let step = {{1 / 3}} / moderate_sqrt_{{T}}(d);
    var root = one_{{T}}();
    var spare = one_{{T}}();
    for (var attempt = 0u; attempt < attempts; attempt++) {
        let u = fractions(element, attempt);
        let x = moderate_sqrt_{{T}}(-2.0 * moderate_log_{{T}}(u.x)) * moderate_sincospi_{{T}}(2.0 * u.y).x;
        let t = opaque_{{T}}(step * x);
        var accepted = u.z < 1.0 - 0.0331 * (x * x) * (x * x);
        var is_open = !accepted && t > -1.0;
{% if estimates %}
        if is_open {
            let verdict = estimated_test(float32_from_float64(min(d, 1e20)), float32_from_float64(t), float32_from_float64(u.z));
            accepted = verdict > 0;
            is_open = verdict == 0;
        }
{% endif %}
        if is_open {
            // The usual test, with the terms that cancel for a large shape taken out.
            let rest = opaque_{{T}}(log1p_{{T}}(t) - t) + t * t * (0.5 - t * {{1 / 3}});
            accepted = moderate_log_{{T}}(u.z) < d * (3.0 * rest);
        }
        if accepted {
            root = opaque_{{T}}(1.0 + t);
            spare = u.w;
            break;
        }
    }
    var value = d * opaque_{{T}}(root * root * root);
    // A value for shape + 1, times u^(1 / shape). The floor makes a shape of zero give zero.
    if boosted { value *= exp_{{T}}(moderate_log_{{T}}(spare) / max(shape, 1e-30)); }
    return value;
}
