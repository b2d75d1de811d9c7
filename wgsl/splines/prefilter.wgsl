// The coefficients of a spline along the middle of three axes. On a short axis the `weights` are a
// `dense` matrix. On a long one they are half of the filter's response, up to where it is lost in
// rounding, and the axis is continued by the `border` of types/indices.wgsl.
fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
    let at = i / p.inner % p.length;
    let line = i - at * p.inner;
    var total = {{T}}();
{% if dense %}
    for (var k = 0u; k < p.length; k++) {
        total += weights_load(k * p.length + at) * x_load(line + k * p.inner);
    }
{% else %}
    if at >= p.radius && at + p.radius < p.length {
        for (var k = p.radius; k > 0u; k--) {
            let weight = weights_load(k);
            total += weight * x_load(i - k * p.inner) + weight * x_load(i + k * p.inner);
        }
    } else {
        for (var k = p.radius; k > 0u; k--) {
            let weight = weights_load(k);
            let before = u32({{border}}_padded_int32(i32(at) - i32(k), i32(p.length)));
            let after = u32({{border}}_padded_int32(i32(at + k), i32(p.length)));
            total += weight * x_load(line + before * p.inner) + weight * x_load(line + after * p.inner);
        }
    }
    total += weights_load(0u) * x_load(i);
{% endif %}
    out_store(i, total);
}
