// The eigenvalues of [a b; c d]. One is d + `offset`, and the other, `near`, is no further from d.
// Of a real block they may be conjugate: then `near` is their real part, and `offset` has the
// positive imaginary one.
struct Pair { offset: {{C}}, near: {{T}} }

fn pair_of(a: {{T}}, b: {{T}}, c: {{T}}, d: {{T}}) -> Pair {
    let gap = 0.5 * (a - d);
    let above = level_of(size_{{T}}(b));
    let level = max(level_of(size_{{T}}(gap)), (above + level_of(size_{{T}}(c))) >> 1u);
    let half = lowered_{{T}}(gap, level);
    let product = multiply_{{T}}(lowered_{{T}}(b, above), rescale_{{T}}(c, above - 2 * level));
    let square = mad_{{T}}(half, half, product);
    let scale = power_of_two_{{R}}(level);
{% if T == R %}
    let root = select(0.0, moderate_sqrt_{{R}}(size_{{R}}(square)), abs(square) > negligible_size());
    if square < -negligible_size() { return Pair({{C}}(gap, root * scale), d + gap); }
    let offset = half + copysign_{{R}}(root, half);
{% else %}
    let larger = sqrt(0.5 * (sqrt(norm_{{T}}(square)) + abs(square.x)));
    let parts = {{T}}(larger, 0.5 * square.y / max(larger, epsilon()));
    let root = where_{{T}}(square.x < 0.0, parts.yx, parts);
    let offset = where_{{T}}(half.x * root.x + half.y * root.y < 0.0, half - root, half + root);
{% endif %}
    let quotient = where_{{T}}(size_{{T}}(offset) > epsilon(), over_{{T}}(product, offset), {{T}}());
    return Pair({{C}}_from_{{T}}(offset * scale), d - opaque_{{T}}(quotient) * scale);
}
