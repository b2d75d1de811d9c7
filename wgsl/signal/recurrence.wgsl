// A cascade of filters in transposed direct form II. A thread runs one chunk of one line.
// Phase "ends" starts all chunks but the first from rest, and keeps only their last states.
// Phase "outputs" starts each from its true state, which carries.wgsl has made of those.
{% set size = sections * order %}

{% if staged %}
// A thread's samples are neighbours, so they pass through here to be moved in whole cache lines.
// One spare element after each thread's keeps the threads in different banks.
var<workgroup> tile: array<{{T}}, {{threads * (steps + 1)}}>;
// Each thread's first input, first output, and number of samples.
var<workgroup> spans: array<u32, {{3 * threads}}>;
{% endif %}

fn run(group: u32, thread: u32) {
    let item = min(group * {{threads}}u + thread, p.items - 1u);
    let is_live = group * {{threads}}u + thread < p.items;
    let column = item % p.inner;
    let chunk = item / p.inner % p.chunks;
    let row = item / p.inner / p.chunks;
    let line = row * p.inner + column;
    let start = chunk * p.chunk_length;
    let count = select(0u, min(p.chunk_length, p.length - start), is_live);
    let source = row * p.x_strides0 + start * p.x_strides1 + column * p.x_strides2;
    let destination = row * p.out_stride + start * p.inner + column;

{% for s in range(sections) %}
{% for k in range(order + 1) %}
    let b{{s}}_{{k}} = coefficients_load({{2 * s * (order + 1) + k}}u);
{% if k %}
    let a{{s}}_{{k}} = negative_{{T}}(coefficients_load({{(2 * s + 1) * (order + 1) + k}}u));
{% endif %}
{% endfor %}
{% endfor %}
{% for i in range(size) %}
    var z{{i}} = {{T}}();
{% endfor %}
{% if has_initial %}
    if chunk == 0u {
{% for i in range(size) %}
        z{{i}} = initial_load(line * {{size}}u + {{i}}u);
{% endfor %}
    }
{% endif %}
{% if has_carries %}
    if chunk > 0u {
{% for i in range(size) %}
        z{{i}} = carries_load((line * (p.chunks - 1u) + chunk - 1u) * {{size}}u + {{i}}u);
{% endfor %}
    }
{% endif %}

{% if staged %}
    spans[3u * thread] = source;
    spans[3u * thread + 1u] = destination;
    spans[3u * thread + 2u] = count;
    workgroupBarrier();
    let lane = thread % {{steps}}u;
{% endif %}
    for (var done = 0u; done < min(p.chunk_length, p.length); done += {{steps}}u) {
{% if staged %}
{% for k in range(steps) %}
        let owner{{k}} = {{k * threads // steps}}u + thread / {{steps}}u;
        // Past its end, a chunk reads its last sample again, so that no load waits on a branch.
        let at{{k}} = min(done + lane, max(spans[3u * owner{{k}} + 2u], 1u) - 1u);
        let loaded{{k}} = x_load(spans[3u * owner{{k}}] + at{{k}} * p.x_strides1);
{% endfor %}
{% for k in range(steps) %}
        tile[owner{{k}} * {{steps + 1}}u + lane] = loaded{{k}};
{% endfor %}
        workgroupBarrier();
{% endif %}
        let turns = min({{steps}}u, count - min(count, done));
        for (var k = 0u; k < turns; k++) {
{% if staged %}
            var value = tile[thread * {{steps + 1}}u + k];
{% else %}
            var value = x_load(source + (done + k) * p.x_strides1);
{% endif %}
{% for s in range(sections) %}
            let y{{s}} = opaque_{{T}}(mad_{{T}}(b{{s}}_0, value, z{{s * order}}));
{% for k in range(1, order + 1) %}
{% set i = s * order + k %}
            z{{i - 1}} = mad_{{T}}(a{{s}}_{{k}}, y{{s}}, mad_{{T}}(b{{s}}_{{k}}, value, {{"z%d" % i if k < order else T ~ "()"}}));
{% endfor %}
            value = y{{s}};
{% endfor %}
{% if phase == "outputs" and staged %}
            tile[thread * {{steps + 1}}u + k] = value;
{% elif phase == "outputs" %}
            out_store(destination + (done + k) * p.inner, value);
{% endif %}
        }
{% if staged %}
        workgroupBarrier();
{% if phase == "outputs" %}
{% for k in range(steps) %}
        if done + lane < spans[3u * owner{{k}} + 2u] {
            out_store(spans[3u * owner{{k}} + 1u] + done + lane, tile[owner{{k}} * {{steps + 1}}u + lane]);
        }
{% endfor %}
{% endif %}
{% endif %}
    }

    if is_live{{" && chunk + 1u == p.chunks" if phase == "outputs" else ""}} {
        let kept = {{"line" if phase == "outputs" else "line * p.chunks + chunk"}};
{% for i in range(size) %}
        last_store(kept * {{size}}u + {{i}}u, z{{i}});
{% endfor %}
    }
}
