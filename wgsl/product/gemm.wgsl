// A register-tiled matrix product. A workgroup computes one tile over one split of the inner
// dimension, a slab at a time; the next slab is fetched while this one is multiplied.
//
// Both factors are held as quads of four neighbouring rows of a, or columns of b, at one k.
// Rows and columns past the edge repeat the last, and their results are not stored, so only
// the last slab needs a guard. With `windowed`, b is the unfolded matrix of some images.
{% include "product/batch.wgsl" %}

{% set factors = [
    ("a", down * rows // 4, "p.m", "p.a_row", "p.a_column", a_along_k, wide_a),
    ("b", across * columns // 4, "p.n", "p.b_column", "p.b_row", b_along_k, wide_b),
] %}
{% set stored = {"a": A, "b": B} %}
{% macro turns(quads) %}{{(quads * depth + threads - 1) // threads}}{% endmacro %}

{% for name, quads, extent, stride, k_stride, along_k, wide in factors %}
// The odd pitch spreads threads that differ in k over the memory banks.
const {{name}}_pitch = {{quads + 1 - quads % 2 if along_k else quads}}u;
const {{name}}_plane = {{buffers * depth}}u * {{name}}_pitch;
{% if planes == 1 %}
var<workgroup> {{name}}_slab: array<{{T}}x4, {{name}}_plane>;

fn {{name}}_stage(at: u32, quad: {{T}}x4) { {{name}}_slab[at] = quad; }
fn {{name}}_staged(at: u32) -> {{T}}x4 { return {{name}}_slab[at]; }
{% else %}
// A wider quad is spread over planes of 16-byte cells; side by side, they would share banks.
var<workgroup> {{name}}_slab: array<vec4u, {{planes}}u * {{name}}_plane>;

fn {{name}}_stage(at: u32, quad: {{T}}x4) {
{% for lanes in range(4) | batch(4 // planes) %}
    {{name}}_slab[at + {{loop.index0}}u * {{name}}_plane] = vec4u({% for lane in lanes %}to_bits_{{T}}(quad[{{lane}}]), {% endfor %});
{% endfor %}
}
fn {{name}}_staged(at: u32) -> {{T}}x4 {
{% for plane in range(planes) %}
    let cell{{plane}} = {{name}}_slab[at + {{plane}}u * {{name}}_plane];
{% endfor %}
    return {{T}}x4({% for plane in range(planes) %}{% for part in ([".xy", ".zw"] if planes == 2 else [""]) %}from_bits_{{T}}(cell{{plane}}{{part}}), {% endfor %}{% endfor %});
}
{% endif %}

// The (quad, k) of a slab that an item stands for: neighbouring threads read neighbouring memory.
fn {{name}}_place(item: u32) -> vec2u {
{% if along_k %}
    return vec2u(item / {{depth}}u, item % {{depth}}u);
{% else %}
    return vec2u(item % {{quads}}u, item / {{quads}}u);
{% endif %}
}

{% if name == "b" and windowed %}
{% include "product/windows.wgsl" %}
{% else %}
fn {{name}}_positions(start: u32, first: u32, place: vec2u) -> vec4u {
    let base = start + place.y * {{k_stride}};
{% if wide %}
    return vec4u(base + min(first + 4u * place.x, ({{extent}} - 1u) & ~3u));
{% else %}
    return base + min(first + 4u * place.x + vec4u(0u, 1u, 2u, 3u), vec4u({{extent}} - 1u)) * {{stride}};
{% endif %}
}

fn {{name}}_fetch(at: vec4u) -> {{stored[name]}}x4 {
{% if wide %}
    return {{name}}_load4(at.x);
{% else %}
    return {{stored[name]}}x4({{name}}_load(at.x), {{name}}_load(at.y), {{name}}_load(at.z), {{name}}_load(at.w));
{% endif %}
}
{% endif %}
{% endfor %}

{% macro fetch_slab(k, guarded) %}
{% for name, quads, extent, stride, k_stride, along_k, wide in factors %}
{% for turn in range(turns(quads) | int) %}
{% set fetch = "%s_next%d = %s_fetch(%s_at%d + %s * %s);" % (name, turn, name, name, turn, k, k_stride) %}
{% if name == "b" and windowed %}
        b_next{{turn}} = next_taps({{k}} + b_place{{turn}}.y < end);
{% elif guarded %}
        {{name}}_next{{turn}} = {{stored[name]}}x4();
        if {{k}} + {{name}}_place{{turn}}.y < end { {{fetch}} }
{% else %}
        {{fetch}}
{% endif %}
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro multiply_step() %}
{% for quad in range(rows // 4) %}
            let left{{quad}} = a_staged(step * a_pitch + y + {{quad * down}}u);
{% endfor %}
{% for quad in range(columns // 4) %}
            let right{{quad}} = b_staged(step * b_pitch + x + {{quad * across}}u);
{% endfor %}
{% for row in range(rows) %}
{% for quad in range(columns // 4) %}
            total{{row}}_{{quad}} = mad_quad(left{{row // 4}}[{{row % 4}}], right{{quad}}, total{{row}}_{{quad}});
{% endfor %}
{% endfor %}
{% endmacro %}

fn run(group: u32, thread: u32) {
    let split = group / p.tiles;
    let tile = group % p.tiles;
    let per_matrix = p.tiles_down * p.tiles_across;
    let starts = matrix_starts(tile / per_matrix);

    // Tiles run down bands of eight rows, so that those running together share slabs in the cache.
    let band = tile % per_matrix / (8u * p.tiles_across);
    let in_band = tile % per_matrix % (8u * p.tiles_across);
    let band_rows = min(8u, p.tiles_down - 8u * band);
    let a_first = (8u * band + in_band % band_rows) * {{down * rows}}u;
    let b_first = in_band / band_rows * {{across * columns}}u;
    if p.upper != 0u && a_first >= b_first + {{across * columns}}u { return; }

{% if across % 8 == 0 and down % 4 == 0 %}
    // 32 neighbouring threads form a 4 x 8 patch, which reads the fewest distinct quads.
    let x = thread / 32u % {{across // 8}}u * 8u + thread % 8u;
    let y = thread / {{4 * across}}u * 4u + thread / 8u % 4u;
{% else %}
    let x = thread % {{across}}u;
    let y = thread / {{across}}u;
{% endif %}

    let begin = split * p.chunk;
    let end = min(p.k, begin + p.chunk);
{% for name, quads, extent, stride, k_stride, along_k, wide in factors %}
{% set start = "starts.x" if name == "a" else "starts.y" %}
{% for turn in range(turns(quads) | int) %}
    // Threads left over in the last turn repeat its last item.
    let {{name}}_place{{turn}} = {{name}}_place(min(thread + {{turn * threads}}u, {{quads * depth - 1}}u));
{% if name == "a" or not windowed %}
    let {{name}}_at{{turn}} = {{name}}_positions({{start}}, {{name}}_first, {{name}}_place{{turn}});
{% elif loop.first %}
    find_windows(b_first + 4u * b_place0.x, begin + b_place0.y);
{% endif %}
    var {{name}}_next{{turn}}: {{stored[name]}}x4;
{% endfor %}
{% endfor %}
{% for row in range(rows) %}
{% for quad in range(columns // 4) %}
    var total{{row}}_{{quad}} = {{T}}x4();
{% endfor %}
{% endfor %}

{{fetch_slab("begin", true)}}
    var half = 0u;
    for (var k = begin; k < end; k += {{depth}}u) {
{% for name, quads, extent, stride, k_stride, along_k, wide in factors %}
{% for turn in range(turns(quads) | int) %}
        {{name}}_stage((half + {{name}}_place{{turn}}.y) * {{name}}_pitch + {{name}}_place{{turn}}.x, {{name}}_widened4({{name}}_next{{turn}}));
{% endfor %}
{% endfor %}
        workgroupBarrier();

        let next = k + {{depth}}u;
{% if fxc or windowed %}
{{fetch_slab("next", true)}}
{% else %}
        if next + {{depth}}u <= end {
{{fetch_slab("next", false)}}
        } else {
{{fetch_slab("next", true)}}
        }
{% endif %}

{% if unrolled %}
{% for step in range(depth) %}
        {
            let step = half + {{step}}u;
{{multiply_step()}}
        }
{% endfor %}
{% else %}
        for (var step = half; step < half + {{depth}}u; step++) {
{{multiply_step()}}
        }
{% endif %}
{% if buffers == 2 %}
        half = {{depth}}u - half;
{% else %}
        workgroupBarrier();
{% endif %}
    }

{% if parts is defined or fxc %}
    // A loop, so that the code of the sweep, or for FXC of the stores, stands once.
    var totals = array({% for row in range(rows) %}{% for quad in range(columns // 4) %}total{{row}}_{{quad}}, {% endfor %}{% endfor %});
    for (var item = 0u; item < {{rows * columns // 4}}u + hidden_zero; item++) {
        let own = item / {{columns // 4}}u;
        let row = a_first + 4u * (y + own / 4u * {{down}}u) + own % 4u;
        let column = b_first + 4u * (x + item % {{columns // 4}}u * {{across}}u);
{% if parts is defined %}
        handed = totals[item];
        if row < p.m && column < p.n { quad_all(tile / per_matrix * p.m + row, column, 0u); }
{% else %}
        store_quad(starts.z + split * p.split_stride, row, column, totals[item]);
{% endif %}
    }
{% else %}
    let out_start = starts.z + split * p.split_stride;
{% for row in range(rows) %}
{% for quad in range(columns // 4) %}
    store_quad(out_start, a_first + 4u * (y + {{row // 4 * down}}u) + {{row % 4}}u, b_first + 4u * (x + {{quad * across}}u), total{{row}}_{{quad}});
{% endfor %}
{% endfor %}
{% endif %}
}
