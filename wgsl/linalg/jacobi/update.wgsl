// The second half of a round of block Jacobi: applies the pivots' rotations to one tile, in place.
// The matrix takes them from both sides, and the vectors, which are rows, from the left.
// A thread has 4 x 4 entries. The factors are adjoints less the identity, as the pivots left them.
{% include "linalg/jacobi/common.wgsl" %}
{% set quads = tile // 4 %}
{% set stride = quads + 1 %}

{% for name in ["entries", "left", "right"] %}
var<workgroup> {{name}}: array<{{T}}x4, {{tile * stride}}>;
{% endfor %}

{% macro adjoint_row(name, i) -%}
{{T}}x4({% for j in range(4) %}conjugate({{name}}{{j}}[{{i}}]), {% endfor %})
{%- endmacro %}

{% macro add_product(first, second) %}
{% if fxc %}
        // A loop that rotates through the rows takes a quarter of the code.
        for (var i = hidden_zero; i < 4u; i++) {
            var sum = {{T}}x4();
            for (var k = hidden_zero; k < {{tile}}u; k++) {
                sum = scaled_sum({{first}}[(4u * y + i) * {{stride}}u + k / 4u][k % 4u], {{second}}[k * {{stride}}u + x], sum);
            }
            let finished = {{T}}x4({% for j in range(4) %}own0[{{j}}] + sum[{{j}}], {% endfor %});
            own0 = own1; own1 = own2; own2 = own3; own3 = finished;
        }
{% else %}
{% for i in range(4) %}
        var sum{{i}} = {{T}}x4();
{% endfor %}
        for (var k = 0u; k < {{quads}}u; k++) {
{% for i in range(4) %}
            let a{{i}} = {{first}}[(4u * y + {{i}}u) * {{stride}}u + k];
            let b{{i}} = {{second}}[(4u * k + {{i}}u) * {{stride}}u + x];
{% endfor %}
{% for k in range(4) %}
{% for i in range(4) %}
            sum{{i}} = scaled_sum(a{{i}}[{{k}}], b{{k}}, sum{{i}});
{% endfor %}
{% endfor %}
        }
{% for i in range(4) %}
        own{{i}} = {{T}}x4({% for j in range(4) %}own{{i}}[{{j}}] + sum{{i}}[{{j}}], {% endfor %});
{% endfor %}
{% endif %}
{% endmacro %}

fn scaled_sum(a: {{T}}, b: {{T}}x4, c: {{T}}x4) -> {{T}}x4 {
    return {{T}}x4({% for j in range(4) %}mad_{{T}}(a, b[{{j}}], c[{{j}}]), {% endfor %});
}

// The index in the matrix of a quad of a pair's indices.
fn index_of(pair: u32, quad: u32) -> u32 {
    let blocks = pairing(2u * p.pairs, turn_number(), pair);
    let block = select(blocks.x, blocks.y, quad >= {{quads // 2}}u);
    return block * {{tile // 2}}u + quad % {{quads // 2}}u * 4u;
}

fn factor_quad(pivot: u32, side: u32, row: u32, quad: u32) -> {{T}}x4 {
    return factors_load4(((pivot * {{sides}}u + side) * {{tile}}u + row) * {{tile}}u + 4u * quad);
}

fn run(group: u32, thread: u32) {
    let across = group % p.pairs;
    let down = group / p.pairs % p.pairs;
    let sheet = group / (p.pairs * p.pairs);
    let layer = sheet % p.layers;
    let first_pivot = sheet / p.layers * p.pairs;
    if layer == 0u && down == across { return; }
    let turns_rows = busy_load(first_pivot + down) != 0u;
    let turns_columns = layer == 0u && busy_load(first_pivot + across) != 0u;
    if !turns_rows && !turns_columns { return; }

    let x = thread % {{quads}}u;
    let y = thread / {{quads}}u;
    let row = index_of(down, y);
    let column = index_of(across, x);
    let at = (sheet * p.order + row) * p.order + column;
{% for i in range(4) %}
    var own{{i}} = work_load4(at + {{i}}u * p.order);
    let mine{{i}} = (4u * y + {{i}}u) * {{stride}}u + x;
{% endfor %}
    if turns_rows {
{% for i in range(4) %}
        left[mine{{i}}] = factor_quad(first_pivot + down, u32(layer == 2u), 4u * y + {{i}}u, x);
{% endfor %}
    }
    if turns_columns {
{% for i in range(4) %}
        let factor{{i}} = factor_quad(first_pivot + across, {{sides - 1}}u, 4u * x + {{i}}u, y);
{% endfor %}
{% for i in range(4) %}
        right[mine{{i}}] = {{adjoint_row("factor", i)}};
        entries[mine{{i}}] = own{{i}};
{% endfor %}
        workgroupBarrier();
{{add_product("entries", "right")}}
        workgroupBarrier();
    }
    if turns_rows {
{% for i in range(4) %}
        entries[mine{{i}}] = own{{i}};
{% endfor %}
        workgroupBarrier();
{{add_product("left", "entries")}}
    }

{% for i in range(4) %}
    work_store4(at + {{i}}u * p.order, own{{i}});
{% endfor %}
}
