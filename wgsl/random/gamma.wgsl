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
        if !accepted && t > -1.0 {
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
