// The sums of products of taps with each window of a signal, over one split of the taps. A thread
// has twelve neighbouring results, and slides four quads of the signal through its registers.
// An odd number of quads to a thread spreads their reads over the memory banks.

var<workgroup> signal_quads: array<{{T}}x4, {{3 * threads + threads // 4}}>;
var<workgroup> tap_quads: array<{{T}}x4, {{threads // 4}}>;

// A position before the start is a huge one.
fn signal_at(at: u32) -> {{T}} {
    return where_{{T}}(at < p.length, signal_load(min(at, p.length - 1u)), {{T}}());
}

{% if inexact %}
// A tap that is not finite gives NaN with the zeros outside the signal, which are no terms.
fn mended(sum: {{T}}, place: u32, begin: u32, end: u32) -> {{T}} {
    let start = place - p.lead;
    let is_spoilt = isnan_{{T}}(sum) & (max(start + begin, start + end - 1u) >= p.length);
    var total = where_{{T}}(is_spoilt, {{T}}(), sum);
    for (var k = begin; k < select(0u, end, is_spoilt); k++) {
        total = where_{{T}}(start + k < p.length, mad_{{T}}(taps_load(k * p.tap_step), signal_at(start + k), total), total);
    }
    return total;
}
{% endif %}

{% macro add_terms(k) %}
{% for q in range(3) %}
            total{{q}} = {{T}}x4({% for c in range(4) %}mad_{{T}}(taps[{{k}}], window{{q + (c + k) // 4}}[{{(c + k) % 4}}], total{{q}}[{{c}}]), {% endfor %});
{% endfor %}
{% endmacro %}

fn run(group: u32, thread: u32) {
    let split = group / p.tiles;
    let first = group % p.tiles * {{12 * threads}}u;
    let begin = split * p.chunk;
    let end = min(p.taps, begin + p.chunk);
{% for q in range(3) %}
    var total{{q}} = {{T}}x4();
{% endfor %}

    for (var k = begin; k < end; k += {{threads}}u) {
        let steps = min({{threads}}u, end - k);
        let start = first + k - p.lead + 4u * thread;
{% for turn in range(3) %}
        signal_quads[thread + {{turn * threads}}u] = {{T}}x4({% for c in range(4) %}signal_at(start + {{4 * turn * threads + c}}u), {% endfor %});
{% endfor %}
        if 4u * thread < steps {
            signal_quads[thread + {{3 * threads}}u] = {{T}}x4({% for c in range(4) %}signal_at(start + {{12 * threads + c}}u), {% endfor %});
            tap_quads[thread] = {{T}}x4({% for c in range(4) %}taps_load(min(k + 4u * thread + {{c}}u, end - 1u) * p.tap_step), {% endfor %});
        }
        workgroupBarrier();

{% for q in range(3) %}
        var window{{q}} = signal_quads[3u * thread + {{q}}u];
{% endfor %}
        for (var quad = 0u; quad < steps / 4u; quad++) {
            let taps = tap_quads[quad];
            let window3 = signal_quads[3u * thread + 3u + quad];
{% for k in range(4) %}
{{add_terms(k)}}
{% endfor %}
{% for q in range(3) %}
            window{{q}} = window{{q + 1}};
{% endfor %}
        }
        if steps % 4u > 0u {
            let taps = tap_quads[steps / 4u];
            let window3 = signal_quads[3u * thread + 3u + steps / 4u];
{% for k in range(3) %}
            if {{k}}u < steps % 4u {
{{add_terms(k)}}
            }
{% endfor %}
        }
        workgroupBarrier();
    }

    // By way of workgroup memory, so that neighbouring threads store neighbouring quads.
{% for q in range(3) %}
    signal_quads[3u * thread + {{q}}u] = total{{q}};
{% endfor %}
    workgroupBarrier();
    for (var quad = thread; quad < {{3 * threads}}u; quad += {{threads}}u) {
        let place = first + 4u * quad;
        var sums = signal_quads[quad];
{% if inexact %}
        if first + begin < p.lead || first + {{12 * threads}}u + end > p.length + p.lead {
            sums = {{T}}x4({% for c in range(4) %}mended(sums[{{c}}], place + {{c}}u, begin, end), {% endfor %});
        }
{% endif %}
        if place < p.pitch { out_store4(split * p.pitch + place, sums); }
    }
}
