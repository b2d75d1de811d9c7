// Devroye's method: the whole part of a Pareto value, here one that is cut off at 2^63.
// `power` is the distribution's exponent less one.
fn attempted(element: u32, attempt: u32, unused: {{T}}, power: {{T}}) -> Attempt {
    let span = -expm1_{{T}}(-43.66827237527655 * power);
    let bound = -expm1_{{T}}(-0.6931471805599453 * power);
    let bits = bits_of(element, attempt);
    let u = fraction_at(bits, 0u);
    // The logarithm of a value between 1 - span and 1, by the form that keeps its digits.
    var tail: {{T}};
    if span < 0.5 { tail = log1p_{{T}}(-u * span); } else { tail = log_{{T}}(opaque_{{T}}(1.0 - span) + u * span); }
    let x = floor(exp_{{T}}(clamp(-tail / power, 0.0, 44.0)));
    let accepted = x < {{2.0 ** 63}} && fraction_at(bits, 1u) * x * -expm1_{{T}}(-power * log1p_{{T}}(1.0 / x)) <= bound;
    return Attempt(accepted, where_{{T}}(accepted, x, one_{{T}}()));
}

fn finished(x: {{T}}, power: {{T}}) -> int64 { return int64_from_{{T}}(x); }
