// Stores expressions, or runs one for its scatters alone.
{% include "elementwise/expression.wgsl" %}

fn run(group: u32, thread: u32) {
{% if tile %}
    // Some operand runs along the last slow axis. Neighbouring threads form a small patch, so
    // that both directions use whole cache sectors.
{% set rows, quads, patch_rows = tile %}
    let slow = group / p.tiles_across * {{rows}}u
        + thread / {{quads * patch_rows}}u * {{patch_rows}}u + thread % {{patch_rows}}u;
    let first = group % p.tiles_across * {{4 * quads}}u
        + thread / {{patch_rows}}u % {{quads}}u * {{4 if pitch == 1 else 1}}u;
{% else %}
    let slow = 0u;
    let first = group * {{parts[0].lanes * threads}}u + thread * {{4 if pitch == 1 else 1}}u;
{% endif %}
    if slow < p.slow_count && first < p.fast_count { quad_all(slow, first, 0u); }
}
