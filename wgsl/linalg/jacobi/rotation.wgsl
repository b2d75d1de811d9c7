// The plane rotations that diagonalise a 2 x 2 block [[a, b], [c, d]] of a scaled matrix.
{% set eps = 2.0 ** (-23 if R == "float32" else -52) %}

// [[cosine, -conj(sine)], [sine, cosine]]. It holds `cosine - 1`, because a cosine that rounds to
// 1 would lengthen the vectors a little at every turn.
struct Rotation { sine: {{T}}, deficit: {{R}} }

// The rotation whose first column points along (x, y), where x is not negative.
fn rotation_along(x: {{R}}, y: {{T}}) -> Rotation {
    let inverse = 1.0 / sqrt(x * x + squared(y));
    let sine = y * inverse;
    return Rotation(sine, -squared(sine) / (1.0 + x * inverse));
}

// What multiplying the row (x, y) by a rotation adds to x, and to y.
fn change_first(g: Rotation, x: {{T}}, y: {{T}}) -> {{T}} {
    return mad_{{T}}(g.sine, y, g.deficit * x);
}
fn change_second(g: Rotation, x: {{T}}, y: {{T}}) -> {{T}} {
    return mad_{{T}}(-conjugate(g.sine), x, g.deficit * y);
}

// Acts on a column as the adjoint of `g` does from the left.
fn mirrored(g: Rotation) -> Rotation { return Rotation(conjugate(g.sine), g.deficit); }

// The adjoint of `left`, times a block, times `right`. A pivot's block is then diagonal.
fn rotated(block: {{T}}x4, left: Rotation, right: Rotation, pivot: bool) -> {{T}}x4 {
    let a = block[0] + change_first(mirrored(left), block[0], block[2]);
    let b = block[1] + change_first(mirrored(left), block[1], block[3]);
    let c = block[2] + change_second(mirrored(left), block[0], block[2]);
    let d = block[3] + change_second(mirrored(left), block[1], block[3]);
    return {{T}}x4(
        a + change_first(right, a, b),
        select(b + change_second(right, a, b), {{T}}(), pivot),
        select(c + change_first(right, c, d), {{T}}(), pivot),
        d + change_second(right, c, d),
    );
}

// Judging an entry by its own two diagonal entries keeps the small values of a graded matrix
// accurate. The floor stops the sweeps once only rounding errors are left.
fn matters(x: {{T}}, a: {{T}}, d: {{T}}) -> bool {
    return squared(x) > {{eps ** 2}} * roughly(a) * roughly(d) + {{eps ** 4}};
}

// For a Hermitian matrix, (gap, c) is the eigenvector nearer to the first axis.
fn gap_of(a: {{R}}, c: {{T}}, d: {{R}}) -> {{R}} {
    let middle = 0.5 * (a - d);
    let radius = sqrt(middle * middle + squared(c));
    return middle + select(radius, -radius, middle < 0.0);
}

fn towards(gap: {{R}}, c: {{T}}) -> Rotation {
    return rotation_along(abs(gap), select(c, -c, gap < 0.0));
}

{% if hermitian %}
// `shift` is what the rotation adds to a, and takes from d.
struct Pivot { rotation: Rotation, shift: {{T}} }

fn hermitian_pivot(a: {{T}}, c: {{T}}, d: {{T}}) -> Pivot {
    if !matters(c, a, d) { return Pivot(); }
    let gap = gap_of(real_{{T}}(a), c, real_{{T}}(d));
    return Pivot(towards(gap, c), from_real(squared(c) / gap));
}
{% else %}
// x / |x|, or 1 where x is too small for that to matter.
fn unit(x: {{T}}) -> {{T}} {
{% if T == R %}
    return select({{T}}(1.0), {{T}}(-1.0), x < 0.0);
{% else %}
    let size = squared(x);
    return select(one_{{T}}(), x / sqrt(size), size > {{eps ** 5}});
{% endif %}
}

struct Rotations { left: Rotation, right: Rotation }

// By the polar form Q H: the right rotation diagonalises H, and the left one is Q times that.
// Q is [[alpha, -w conj(beta)], [beta, w conj(alpha)]] up to scale, with w the determinant's phase.
fn singular_rotations(block: {{T}}x4) -> Rotations {
    if !(matters(block[1], block[0], block[3]) | matters(block[2], block[0], block[3])) {
        return Rotations();
    }
    let upper = max(roughly(block[0]), roughly(block[1]));
    let scale = 1.0 / max(upper, max(roughly(block[2]), roughly(block[3])));
{% for name in "abcd" %}
    let {{name}} = block[{{loop.index0}}] * scale;
{% endfor %}
    let w = unit(times(a, d) - times(b, c));
    let alpha = a + times(w, conjugate(d));
    let beta = c - times(w, conjugate(b));
    let first = real_{{T}}(times(conjugate(alpha), a) + times(conjugate(beta), c));
    let across = times(alpha, conjugate(b)) + times(beta, conjugate(d));
    let second = real_{{T}}(times(conjugate(w), times(alpha, d) - times(beta, b)));

    var right = Rotation();
    if matters(2.0 * across, from_real(first), from_real(second)) {
        right = towards(gap_of(first, across, second), across);
    }
    let cosine = 1.0 + right.deficit;
    let turned = times(w, right.sine);
    let top = alpha * cosine - times(conjugate(beta), turned);
    let bottom = beta * cosine + times(conjugate(alpha), turned);
    // The phases stay on the diagonal, so that a nearly diagonal matrix is hardly turned.
    let phase = conjugate(unit(top));
    let left = rotation_along(abs(real_{{T}}(times(top, phase))), times(bottom, phase));
    return Rotations(left, right);
}
{% endif %}
