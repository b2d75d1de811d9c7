// Stores an expression, or runs it for its scatters alone.
{% include "elementwise/expression.wgsl" %}

fn store(slow: u32, first: u32, values: {{T}}x4) {
{% if stores %}
    let at = out_positions(slow, first);
{% if dict(patterns)["out"] in ["flat", "wide"] %}
    if first + 3u < p.fast_count {
        out_store4(at.x, values);
        return;
    }
{% endif %}
{% for lane in range(4) %}
    if first + {{lane * pitch}}u < p.fast_count { out_store(at[{{lane}}], values[{{lane}}]); }
{% endfor %}
{% endif %}
}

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
    let first = group * {{4 * threads}}u + thread * {{4 if pitch == 1 else 1}}u;
{% endif %}
    if slow < p.slow_count && first < p.fast_count { store(slow, first, evaluate(slow, first)); }
}
