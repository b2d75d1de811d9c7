// Roots of unity of order `p.order`, and products with them. T is complex and F its real dtype.

// exp(-2 pi i k / order), for k below the order. Whole quadrants come off in integers, so the
// error does not grow with the order, and 1, -i, -1 and i are exact.
fn unit_root(k: u32) -> {{T}} {
{% if has_roots %}
    return roots_load(k * p.root_step);
{% else %}
    let quadrant = u32(round(f32(k) * quadrants_per_step()));
    let rest = {{F}}(bitcast<i32>(4u * k - quadrant * p.order));
    let step = quarter_step();
    let angle = opaque_{{F}}(fma(rest, step.x, opaque_{{F}}(rest * step.y)));
    let point = circle_point_{{F}}(Angle_{{F}}(i32(quadrant), {{T}}(angle, 0.0)));
    return {{T}}(point.y, -point.x);
{% endif %}
}

fn times(a: {{T}}, b: {{T}}) -> {{T}} {
    return {{T}}(fma(a.x, b.x, -(a.y * b.y)), fma(a.x, b.y, a.y * b.x));
}
