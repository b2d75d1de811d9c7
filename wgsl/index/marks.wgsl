// Sets the bit of `marks` that each element of x numbers, counting from `least`.

// Writes to one word take turns, so a workgroup leaves out most of those that it has made already.
var<workgroup> recent: array<atomic<u32>, {{threads}}>;

fn run(group: u32, thread: u32) {
    atomicStore(&recent[thread], ~0u);
    workgroupBarrier();
    let first = 4u * (group * {{threads}}u + thread);
    if first >= p.size { return; }
    let numbers = x_load4(first);
{% for lane in range(4) %}
    if first + {{lane}}u < p.size {
        let place = uint32_from_{{T}}(numbers[{{lane}}]) - least();
        if atomicExchange(&recent[((place * 0x9e3779b9u) >> 20u) % {{threads}}u], place) != place {
            marks_atomic_or(place / 32u, 1u << (place % 32u));
        }
    }
{% endfor %}
}
