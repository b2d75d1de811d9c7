// Chooses a Householder reflector, I - tau v v^H, for a column whose squares do not overflow.

// Takes (alpha, tail) to (beta, 0), with v = (1, scale * tail).
struct Reflector {
    beta: {{T}},
    tau: {{T}},
    scale: {{T}},
}

// As in LAPACK, beta is real and opposes alpha, and nothing is done where nothing needs doing.
fn reflector_for(alpha: {{T}}, tail_squares: {{R}}) -> Reflector {
    let re = real_{{T}}(alpha);
{% if T != R %}
    let rest = fma(alpha.y, alpha.y, tail_squares);
{% else %}
    let rest = tail_squares;
{% endif %}
    if iswithin_{{R}}(rest, {{negligible}}) {
        return Reflector({{T}}_from_{{R}}(re), {{T}}(), {{T}}());
    }
    let beta = -copysign_{{R}}(sqrt(fma(re, re, rest)), re);
    let head = alpha - {{T}}_from_{{R}}(beta);
{% if T != R %}
    return Reflector({{T}}(beta, 0.0), -head / beta, conj_{{T}}(head) / dot(head, head));
{% else %}
    return Reflector(beta, -head / beta, 1.0 / head);
{% endif %}
}
