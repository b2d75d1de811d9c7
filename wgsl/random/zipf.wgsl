// Devroye's method: the whole part of a Pareto value, here one that is cut off at 2^63.
// `power` is the distribution's exponent less one.
fn sample(element: u32, power: {{T}}) -> int64 {
    let span = -expm1_{{T}}(-43.66827237527655 * power);
    let bound = -expm1_{{T}}(-0.6931471805599453 * power);
    var found = one_{{T}}();
    for (var attempt = 0u; attempt < attempts; attempt++) {
        let u = fractions(element, attempt);
        // The logarithm of a value between 1 - span and 1, by the form that keeps its digits.
        let tail = where_{{T}}(
            span < 0.5,
            log1p_{{T}}(-u.x * span),
            log_{{T}}(opaque_{{T}}(1.0 - span) + u.x * span),
        );
        let x = floor(exp_{{T}}(clamp(-tail / power, 0.0, 44.0)));
        if x < {{2.0 ** 63}} && u.y * x * -expm1_{{T}}(-power * log1p_{{T}}(1.0 / x)) <= bound {
            found = x;
            break;
        }
    }
    return int64_from_{{T}}(found);
}
