// Best and Fisher's method, with a wrapped Cauchy proposal. It works with the tangent of half the
// angle, which keeps its digits however concentrated the distribution is.
fn sample(element: u32, kappa: {{T}}) -> {{T}} {
    // Any positive value gives the same distribution; this one is near the quickest.
    let least = 0.5 + 0.5 / (1.0 + 3.0 * kappa);
    let spread = moderate_sqrt_{{T}}(least / (least + 2.0 * kappa));
    var tangent = zero_{{T}}();
    for (var attempt = 0u; attempt < attempts; attempt++) {
        let u = fractions(element, attempt);
        let point = sincospi_{{T}}(u.x);
        let rise = spread * point.y;
        let c = least + 2.0 * kappa * (rise * rise / (rise * rise + point.x * point.x));
        if u.y <= c * exp_{{T}}(1.0 - c) {
            tangent = rise / point.x;
            break;
        }
    }
    return 2.0 * atan_{{T}}(opaque_{{T}}(tangent));
}
