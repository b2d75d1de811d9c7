// What every kernel starts with: its parameters, its entry point and its operands' accessors.
// Kernels reach storage only through these, so packing and segmented storage live here alone.
{% set bits = {1: "u32", 2: "vec2u", 4: "vec4u"} %}

struct Parameters {
    first_group: u32,
    end_group: u32,
{% for accessor in accessors %}
    {{accessor[0]}}_offset: u32,
{% endfor %}
{% for name, length in fields %}
{% for suffix in ([""] if length is none else range(length)) %}
    {{name}}{{suffix}}: u32,
{% endfor %}
{% endfor %}
{% for name, T, words in scalars %}
{% for word in range(words) %}
    {{name}}_word{{word}}: u32,
{% endfor %}
{% endfor %}
}
{% if immediates %}
var<immediate> p: Parameters;
{% else %}
@group(1) @binding(0) var<uniform> p: Parameters;
{% endif %}

{% for name, T, words in scalars %}
fn {{name}}() -> {{T}} {
    return from_bits_{{T}}({{bits[words]}}({% for word in range(words) %}p.{{name}}_word{{word}}, {% endfor %}));
}
{% endfor %}

@compute @workgroup_size({{threads}})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    // FXC knows that `id.z` has 16 bits, and flushes a float that it can prove subnormal.
    hidden_zero = id.z * 0x10001u;
    let group = p.first_group + id.y * grid.x + id.x;
    if group < p.end_group { run(group, thread); }
}

// Runs `statement` with CELL standing for element `i` of a binding, in whichever buffer it is.
// A statement that returns has the type `result`. There is no `switch`, `else` or early return,
// since each one in a loop can multiply the time that SwiftShader takes to compile it.
{% macro on_cell(binding, statement, result=none) %}
{% set segments, words = bindings[binding][:2] %}
{% if segments == 1 %}
    {{statement.replace("CELL", "buffer%d_0[i]" % binding)}}
{% else %}
{% set cells = segment_bytes // (4 * words) %}
{% if result %}
    var found: {{result}};
{% endif %}
{% for segment in range(segments) %}
    if i / {{cells}}u {{">=" if loop.last else "=="}} {{segment}}u { {{statement.replace("return", "found =").replace("CELL", "buffer%d_%d[i %% %du]" % (binding, segment, cells))}} }
{% endfor %}
{% if result %}
    return found;
{% endif %}
{% endif %}
{% endmacro %}

{% set declared = namespace(count=0) %}
{% for segments, words, writable, atomic in bindings %}
{% set binding = loop.index0 %}
{% for segment in range(segments) %}
@group(0) @binding({{declared.count}})
var<storage, {{"read_write" if writable else "read"}}> buffer{{binding}}_{{segment}}: array<{{"atomic<u32>" if atomic else bits[words]}}>;
{% set declared.count = declared.count + 1 %}
{% endfor %}

// `get` and `put` move the i-th group of n words, whatever the width of the binding's cells.
fn get{{words}}_{{binding}}(i: u32) -> {{bits[words]}} {
{{on_cell(binding, "return atomicLoad(&CELL);" if atomic else "return CELL;", bits[words])}}
}
{% if writable %}
fn put{{words}}_{{binding}}(i: u32, value: {{bits[words]}}) {
{{on_cell(binding, "atomicStore(&CELL, value);" if atomic else "CELL = value;")}}
}
{% endif %}
{% if words > 1 %}
fn get1_{{binding}}(word: u32) -> u32 {
    let i = word / {{words}}u;
{{on_cell(binding, "return CELL[word %% %du];" % words, "u32")}}
}
{% if writable %}
fn put1_{{binding}}(word: u32, value: u32) {
    let i = word / {{words}}u;
{{on_cell(binding, "CELL[word %% %du] = value;" % words)}}
}
{% endif %}
{% endif %}
{% if words == 4 %}
// Not by way of `get1`: FXC takes `(2u * pair + 1u) % 4u` to be 1.
fn get2_{{binding}}(pair: u32) -> vec2u {
    let i = pair / 2u;
    let lane = pair % 2u * 2u;
{{on_cell(binding, "return vec2u(CELL[lane], CELL[lane + 1u]);", "vec2u")}}
}
{% if writable %}
fn put2_{{binding}}(pair: u32, value: vec2u) {
    let i = pair / 2u;
    let lane = pair % 2u * 2u;
{{on_cell(binding, "CELL[lane] = value.x; CELL[lane + 1u] = value.y;")}}
}
{% endif %}
{% endif %}
{% for n, halves in [(2, ["x", "y"]), (4, ["xy", "zw"])] if n > words %}
fn get{{n}}_{{binding}}(i: u32) -> {{bits[n]}} {
    return {{bits[n]}}(get{{n // 2}}_{{binding}}(2u * i), get{{n // 2}}_{{binding}}(2u * i + 1u));
}
{% if writable %}
fn put{{n}}_{{binding}}(i: u32, value: {{bits[n]}}) {
    put{{n // 2}}_{{binding}}(2u * i, value.{{halves[0]}});
    put{{n // 2}}_{{binding}}(2u * i + 1u, value.{{halves[1]}});
}
{% endif %}
{% endfor %}
{% for operation in (["add", "max", "min", "or", "and"] if atomic else []) %}
fn atomic_{{operation}}_{{binding}}(i: u32, value: u32) -> u32 {
{{on_cell(binding, "return atomic%s(&CELL, value);" % operation.capitalize(), "u32")}}
}
{% endfor %}
{% endfor %}

{% for name, T, size, access, wide, binding in accessors %}
{% set at = "(p.%s_offset + i)" % name %}
{% set per_word = 4 // size %}
fn {{name}}_load(i: u32) -> {{T}} {
{% if size < 4 %}
    return from_bits_{{T}}(get1_{{binding}}({{at}} / {{per_word}}u) >> ({{at}} % {{per_word}}u * {{8 * size}}u));
{% else %}
    return from_bits_{{T}}(get{{size // 4}}_{{binding}}({{at}}));
{% endif %}
}

{% if access != "read" %}
fn {{name}}_store(i: u32, value: {{T}}) {
{% if size < 4 %}
    let word = {{at}} / {{per_word}}u;
    let shift = {{at}} % {{per_word}}u * {{8 * size}}u;
    let others = ~({{256 ** size - 1}}u << shift);
{% if bindings[binding][3] %}
    atomic_and_{{binding}}(word, others);
    atomic_or_{{binding}}(word, to_bits_{{T}}(value) << shift);
{% else %}
    put1_{{binding}}(word, (get1_{{binding}}(word) & others) | (to_bits_{{T}}(value) << shift));
{% endif %}
{% else %}
    put{{size // 4}}_{{binding}}({{at}}, to_bits_{{T}}(value));
{% endif %}
}
{% endif %}

{% for operation in (["add", "max", "min", "or", "and"] if access == "atomic" else []) %}
fn {{name}}_atomic_{{operation}}(i: u32, value: u32) -> u32 {
    return atomic_{{operation}}_{{binding}}({{at}}, value);
}
{% endfor %}

{% if wide %}
{% set pieces = [size // 4, 1] | max %}
{% set n = [size, 4] | min %}
fn {{name}}_load4(i: u32) -> {{T}}x4 {
{% for piece in range(pieces) %}
    let bits{{piece}} = get{{n}}_{{binding}}({{at}} / 4u * {{pieces}}u + {{piece}}u);
{% endfor %}
    return {{T}}x4(
{% for lane in {
    1: ["bits0", "bits0 >> 8u", "bits0 >> 16u", "bits0 >> 24u"],
    2: ["bits0.x", "bits0.x >> 16u", "bits0.y", "bits0.y >> 16u"],
    4: ["bits0.x", "bits0.y", "bits0.z", "bits0.w"],
    8: ["bits0.xy", "bits0.zw", "bits1.xy", "bits1.zw"],
    16: ["bits0", "bits1", "bits2", "bits3"],
}[size] %}
        from_bits_{{T}}({{lane}}),
{% endfor %}
    );
}

{% if access != "read" %}
fn {{name}}_store4(i: u32, values: {{T}}x4) {
{% for lane in "abcd" %}
    let {{lane}} = to_bits_{{T}}(values[{{loop.index0}}]);
{% endfor %}
{% for packed in {
    1: ["a | (b << 8u) | (c << 16u) | (d << 24u)"],
    2: ["vec2u(a | (b << 16u), c | (d << 16u))"],
    4: ["vec4u(a, b, c, d)"],
    8: ["vec4u(a, b)", "vec4u(c, d)"],
    16: ["a", "b", "c", "d"],
}[size] %}
    put{{n}}_{{binding}}({{at}} / 4u * {{pieces}}u + {{loop.index0}}u, {{packed}});
{% endfor %}
}
{% endif %}
{% endif %}
{% endfor %}
