// Runs the bytecode of xgpu/_compiler/bytecode. A step is its operation, the register of its
// result and those of four operands; and then a constant, which it finds in register 0.
{% set barriers = "paused = true;" in operations %}
@group(0) @binding({{binding}}) var<storage, read> bytecode: array<vec4u>;
{% if barriers %}
var<workgroup> all_ended: array<u32, 1>;
{% endif %}

// FXC takes four times as long on a switch.
{% macro choice(first, end) %}
{% if end - first == 1 %}
        {{operations[first]}}
{% else %}
{% set middle = (first + end) // 2 %}
        if fields.x < {{middle}}u {
{{choice(first, middle)}}        } else {
{{choice(middle, end)}}        }
{% endif %}
{% endmacro %}

fn run(group: u32, thread: u32) {
    var registers: array<vec4u, {{registers}}>;
    // FXC simulates a loop whose starting value it knows, which is slow, so the start is hidden.
    var next_step = hidden_zero;
    var ended = false;
{% if barriers %}
    // All threads pause at the same barrier. This makes that provable to the compiler.
    var more = p.end_group != 0u;
    while more {
{% endif %}
    var paused = hidden_zero != 0u;
    while !paused {
        let fields = bytecode[2u * next_step];
        registers[0] = bytecode[2u * next_step + 1u];
        next_step++;
        let input0 = registers[fields.z & 0xffffu];
        let input1 = registers[fields.z >> 16u];
        let input2 = registers[fields.w & 0xffffu];
        let input3 = registers[fields.w >> 16u];
        var result = input0;
{{choice(0, operations | length)}}
        registers[fields.y] = result;
    }
{% if barriers %}
        if thread == 0u { all_ended[0] = u32(ended); }
        storageBarrier();
        more = workgroupUniformLoad(&all_ended[0]) == 0u;
    }
{% endif %}
}
