// Best and Fisher's method, with a wrapped Cauchy proposal. It works with the tangent of half the
// angle, which keeps its digits however concentrated the distribution is.
fn attempted(element: u32, attempt: u32, unused: {{T}}, kappa: {{T}}) -> Attempt {
    // Any positive value gives the same distribution; this one is near the quickest.
    let least = 0.5 + 0.5 / (1.0 + 3.0 * kappa);
    let spread = moderate_sqrt_{{T}}(least / (least + 2.0 * kappa));
    let bits = bits_of(element, attempt);
    let point = sincospi_{{T}}(fraction_at(bits, 0u));
    let rise = spread * point.y;
    let c = least + 2.0 * kappa * (rise * rise / (rise * rise + point.x * point.x));
    return Attempt(fraction_at(bits, 1u) <= c * exp_{{T}}(1.0 - c), rise / point.x);
}

fn finished(tangent: {{T}}, kappa: {{T}}) -> {{T}} { return 2.0 * atan_{{T}}(opaque_{{T}}(tangent)); }
