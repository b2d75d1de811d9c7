// Gives a user's entry point what WebGPU promises it, and then calls it.

// wgpu-native leaves workgroup memory as it finds it.
{% for path, lengths, count, kind in shared %}
fn clear{{loop.index0}}(thread: u32) {
    for (var i = thread; i < {{count}}u; i += {{threads}}u) {
{% for divisor, length in lengths %}
        let i{{loop.index0}} = i / {{divisor}}u % {{length}}u;
{% endfor %}
{% if kind.form == "atomic" %}
        atomicStore(&{{path}}, 0);
{% else %}
        {{path}} = {{kind.spelling}}();
{% endif %}
    }
}
{% endfor %}

{% for path in scalars %}
fn receive{{loop.index0}}() { {{path}} = scalar{{loop.index0}}(); }
{% endfor %}

// Workgroups are one-dimensional to the driver, whatever their shape is to the user.
fn enter(workgroup_id: vec3u, num_workgroups: vec3u, local_invocation_index: u32) {
{% for _ in scalars %}
    receive{{loop.index0}}();
{% endfor %}
{% for _ in shared %}
    clear{{loop.index0}}(local_invocation_index);
{% endfor %}
{% if shared %}
    workgroupBarrier();
{% endif %}
    let size = vec3u({{size[0]}}u, {{size[1]}}u, {{size[2]}}u);
    let local_invocation_id = vec3u(
        local_invocation_index{{" % size.x" if threads > size[0] else ""}},
        {{"local_invocation_index / size.x % size.y" if size[1] > 1 else "0u"}},
        {{"local_invocation_index / (size.x * size.y)" if size[2] > 1 else "0u"}},
    );
    let global_invocation_id = workgroup_id * size + local_invocation_id;
    {{function}}({{arguments | join(", ")}});
}
