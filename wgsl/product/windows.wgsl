// The right factor of gemm.wgsl, read from images through their windows: row k is a tap
// (channel, down, across), and a column is a window. A thread keeps to the same four windows, and
// steps through the taps by `p.tap_step`, with carries in place of divisions.

// The first pixel of each window. Coordinates in the padding wrap round, and compare as too large.
var<private> tops: vec4u;
var<private> lefts: vec4u;
var<private> corners: vec4u;
var<private> tap: vec3u;

fn find_windows(first: u32, k: u32) {
    let columns = min(first + vec4u(0u, 1u, 2u, 3u), vec4u(p.n - 1u));
    let lines = columns / p.places1;
    tops = lines % p.places0 * p.stride0 - p.pad0;
    lefts = columns % p.places1 * p.stride1 - p.pad1;
    corners = lines / p.places0 * p.b_stride0 + tops * p.b_stride2 + lefts * p.b_stride3;
    tap = vec3u(k / p.taps1 / p.taps0, k / p.taps1 % p.taps0, k % p.taps1);
}

fn next_taps(wanted: bool) -> {{T}}x4 {
    let at = corners + (tap.x * p.b_stride1 + tap.y * p.b_stride2 + tap.z * p.b_stride3);
{% for lane in "xyzw" %}
    var {{lane}} = {{T}}();
{% if padded %}
    if wanted & (tops.{{lane}} + tap.y < p.image0) & (lefts.{{lane}} + tap.z < p.image1) { {{lane}} = b_load(at.{{lane}}); }
{% else %}
    if wanted { {{lane}} = b_load(at.{{lane}}); }
{% endif %}
{% endfor %}

    tap += vec3u(p.tap_step0, p.tap_step1, p.tap_step2);
    if tap.z >= p.taps1 { tap = vec3u(tap.x, tap.y + 1u, tap.z - p.taps1); }
    if tap.y >= p.taps0 { tap = vec3u(tap.x + 1u, tap.y - p.taps0, tap.z); }
    return {{T}}x4(x, y, z, w);
}
