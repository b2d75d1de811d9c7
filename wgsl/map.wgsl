// Stores an expression, or runs it for its scatters alone.
{% include "expression.wgsl" %}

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
    if first + {{lane}}u < p.fast_count { out_store(at[{{lane}}], values[{{lane}}]); }
{% endfor %}
{% endif %}
}

fn run(group: u32, thread: u32) {
{% for turn in range(turns) %}
    let item{{turn}} = thread + {{turn * threads}}u;
{% if tile %}
    // Some operand runs along the last slow axis. Neighbouring threads form a small patch, so
    // that both directions use whole cache sectors.
{% set rows, quads, patch_rows = tile %}
    let slow{{turn}} = group / p.tiles_across * {{rows}}u
        + item{{turn}} / {{quads * patch_rows}}u * {{patch_rows}}u + item{{turn}} % {{patch_rows}}u;
    let first{{turn}} = 4u * (group % p.tiles_across * {{quads}}u + item{{turn}} / {{patch_rows}}u % {{quads}}u);
    let inside{{turn}} = slow{{turn}} < p.slow_count && first{{turn}} < p.fast_count;
{% else %}
    let slow{{turn}} = 0u;
    let first{{turn}} = 4u * (group * {{turns * threads}}u + item{{turn}});
    let inside{{turn}} = first{{turn}} < p.fast_count;
{% endif %}
    var values{{turn}}: {{T}}x4;
    if inside{{turn}} { values{{turn}} = evaluate(slow{{turn}}, first{{turn}}); }
{% endfor %}
{% for turn in range(turns) %}
    if inside{{turn}} { store(slow{{turn}}, first{{turn}}, values{{turn}}); }
{% endfor %}
}
