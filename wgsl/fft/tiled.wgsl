// A pass of one large radix. A workgroup transforms a tile of lines in a few Stockham stages:
// butterflies in registers, with an exchange through workgroup memory between them.
// Lines and butterflies past the end repeat the last, and their results are not stored.
// A tile that convolves takes lines of any length up to half its own, by Bluestein's algorithm.
{% if parts is defined %}
{% include "elementwise/ends.wgsl" %}
{% endif %}
{% include "fft/pass.wgsl" %}
{% from "fft/rotated.jinja" import rotated with context %}
{% include "fft/butterflies.wgsl" %}
{% set halves = ["x", "y"] if tile.split else [""] %}
{% set pairs = halved and source == "hermitian" %}
{% set unpairs = halved and result == "hermitian" %}
{% set mirrored = unpairs and rotates %}
{% set half = tile.lines // 2 %}
{# A pass that unpairs has roots of twice the order that its twiddles need. #}
{% set phase = "2u * line0.phase" if unpairs else "line0.phase" %}

{% if pairs %}
fn paired(line: Line, element: u32, root: {{T}}) -> {{T}} {
    let index = source_index(line, element);
    let first = term(line, index);
    let second = term(line, index + p.signal_length / 2u);
    let odd = times(first - second, root);
    return first + second + {{T}}(-odd.y, odd.x);
}
{% endif %}

{% if tile.convolves %}
fn chirp(element: u32) -> {{T}} { return twiddles_load({{3 * tile.length}}u + min(element, p.radix - 1u)); }

fn chirped(line: Line, element: u32) -> {{T}} {
    let own = min(element, p.radix - 1u);
    var z = times(fetch(line, own), chirp(own));
{% if rotates %}
    z = times(z, unit_root(line.phase * own));
{% endif %}
    return where_{{T}}(element < p.radix, z, {{T}}());
}
{% endif %}

// The line that a place in a tile holds. It is `p.lines` or more if there is none.
fn line_number(group: u32, local: u32) -> u32 {
{% if mirrored %}
    // The upper half of the tile holds the mirror images of the lower, unless they are their own.
    let pair = group * {{half}}u + local % {{half}}u;
    let rest = pair / p.inner;
    let phases = p.span / 2u + 1u;
    let outer = rest / phases;
    let phase = rest - outer * phases;
    let is_image = local >= {{half}}u;
    let own = outer * p.span + select(phase, p.span - phase, is_image);
    return select(own * p.inner + pair - rest * p.inner, p.lines, is_image & is_own_image(phase));
{% else %}
    return group * {{tile.lines}}u + local;
{% endif %}
}

{% if mirrored %}
fn is_own_image(phase: u32) -> bool { return (phase == 0u) | (2u * phase == p.span); }
{% endif %}

fn unpair(z: {{T}}, mirror: {{T}}, root: {{T}}) -> {{T}} {
    let odd = times({{T}}(z.y + mirror.y, mirror.x - z.x), root);
    return 0.5 * ({{T}}(z.x + mirror.x, z.y - mirror.y) + odd);
}

{% if tile.stages | length > 1 %}
var<workgroup> cells: array<{{F if tile.split else T}}, {{tile.lines * tile.pitch}}>;
{% endif %}

fn run(group: u32, thread: u32) {
{% for stage in tile.stages %}
{% set s, radix, span, count = loop.index0, stage.radix, stage.span, stage.butterflies %}
{% set turns = range(stage.turns) %}
{% set is_second = tile.convolves and 2 * s >= loop.length %}
    // Neighbouring threads take whatever is adjacent in memory: lines, or elements of one line.
{% if (tile.reads_across if loop.first else tile.writes_across) %}
    let local{{s}} = thread % {{tile.lines}}u;
    let lane{{s}} = thread / {{tile.lines}}u;
{% else %}
    let local{{s}} = thread / {{tile.lanes}}u;
    let lane{{s}} = thread % {{tile.lanes}}u;
{% endif %}
{% if loop.first or loop.last %}
    let number{{s}} = line_number(group, local{{s}});
    let line{{s}} = locate(min(number{{s}}, p.lines - 1u));
{% endif %}
{% for t in turns %}
{% set butterfly = "lane%d + %du" % (s, t * tile.lanes) %}
{% set ragged = (t + 1) * tile.lanes > count %}
    let live{{s}}_{{t}} = {{"%s < %du" % (butterfly, count) if ragged else "true"}};
    let j{{s}}_{{t}} = {{"min(%s, %du)" % (butterfly, count - 1) if ragged else butterfly}};
{% endfor %}

{% if loop.first %}
{% for t in turns %}
{% if pairs %}
    let base{{t}} = unit_root(source_index(line0, j0_{{t}}));
{% endif %}
{% for q in range(radix) %}
{% if pairs %}
    let in0_{{t}}_{{q}} = paired(line0, j0_{{t}} + {{q * count}}u, {{rotated("base%d" % t, q, 2 * radix)}});
{% elif tile.convolves %}
    let in0_{{t}}_{{q}} = {{"chirped(line0, j0_%d + %du)" % (t, q * count) if 2 * q < radix else T ~ "()"}};
{% else %}
    let in0_{{t}}_{{q}} = fetch(line0, j0_{{t}} + {{q * count}}u);
{% endif %}
{% endfor %}
{% endfor %}
{% if rotates and not (has_roots or tile.convolves) %}
    // The twiddles between passes, each a product of two roots, since there are too many to keep.
{% for q in range(1, [radix, 4] | min) %}
    let fine{{q}} = unit_root({{phase}} * {{q * count}}u);
{% endfor %}
{% for t in turns %}
{% for q in range(0, radix, 4) %}
    let coarse{{t}}_{{q}} = unit_root({{phase}} * (j0_{{t}} + {{q * count}}u));
{% endfor %}
{% endfor %}
{% endif %}
{% elif span == 1 %}
    // The chirp is even, so a conjugate at each end makes the second transform an inverse.
{% for t in turns %}
{% for q in range(radix) %}
    let in{{s}}_{{t}}_{{q}} = times(conj_{{T}}(out{{s - 1}}_{{t}}[{{q}}]), twiddles_load(j{{s}}_{{t}} + {{2 * tile.length + q * count}}u));
{% endfor %}
{% endfor %}
{% else %}
{% set last = loop.previtem %}
{% set block = last.span * last.radix %}
{% for t in range(last.turns) %}
    let put{{s}}_{{t}} = local{{s - 1}} * {{tile.pitch}}u
        + j{{s - 1}}_{{t}} / {{last.span}}u * {{block + last.gap}}u + j{{s - 1}}_{{t}} % {{last.span}}u;
{% endfor %}
{% for t in turns %}
    let get{{s}}_{{t}} = local{{s}} * {{tile.pitch}}u + j{{s}}_{{t}} + j{{s}}_{{t}} / {{block}}u * {{last.gap}}u;
{% endfor %}
{% for part in halves %}
{% if s > 1 or not loop.first %}
    workgroupBarrier();
{% endif %}
{% for t in range(last.turns) %}
    if live{{s - 1}}_{{t}} {
{% for q in range(last.radix) %}
        cells[put{{s}}_{{t}} + {{q * last.span}}u] = out{{s - 1}}_{{t}}[{{q}}]{{part and "." ~ part}};
{% endfor %}
    }
{% endfor %}
    workgroupBarrier();
{% for t in turns %}
{% for q in range(radix) %}
    let in{{s}}_{{t}}_{{q}}{{part}} = cells[get{{s}}_{{t}} + {{q * count // block * (block + last.gap)}}u];
{% if part == "y" %}
    let in{{s}}_{{t}}_{{q}} = {{T}}(in{{s}}_{{t}}_{{q}}x, in{{s}}_{{t}}_{{q}}y);
{% endif %}
{% endfor %}
{% endfor %}
{% endfor %}
{% endif %}

{% for t in turns %}
    let out{{s}}_{{t}} = dft{{radix}}(
{% for q in range(radix) %}
{% set value = "in%d_%d_%d" % (s, t, q) %}
{% if span > 1 and q > 0 %}
        times({{value}}, twiddles_load(j{{s}}_{{t}} % {{span}}u + {{q * span + (tile.length if is_second else 0)}}u)),
{% elif tile.convolves %}
        {{value}},
{% elif s == 0 and rotates and has_roots %}
        times({{value}}, unit_root({{phase}} * (j0_{{t}} + {{q * count}}u))),
{% elif s == 0 and rotates and q % 4 %}
        times({{value}}, times(coarse{{t}}_{{q - q % 4}}, fine{{q % 4}})),
{% elif s == 0 and rotates %}
        times({{value}}, coarse{{t}}_{{q}}),
{% else %}
        {{value}},
{% endif %}
{% endfor %}
    );
{% endfor %}

{% endfor %}

{% set s = tile.stages | length - 1 %}
{% set radix, span, _, turns, _ = tile.stages[s] %}
{% if unpairs %}
    // Each term of a real signal's spectrum comes from its own and its mirror image's.
    let image_local = {{"select(local%d ^ %du, local%d, is_own_image(line%d.phase))" % (s, half, s, s) if mirrored else "local%d" % s}};
    let image_shift = {{"min(line%d.phase, 1u)" % s if mirrored else "0u"}};
{% for part in halves %}
    workgroupBarrier();
{% for t in range(turns) %}
    if live{{s}}_{{t}} {
{% for q in range(radix) %}
        cells[local{{s}} * {{tile.pitch}}u + j{{s}}_{{t}} + {{q * span}}u] = out{{s}}_{{t}}[{{q}}]{{part and "." ~ part}};
{% endfor %}
    }
{% endfor %}
    workgroupBarrier();
{% for t in range(turns) %}
{% for q in range(radix) %}
    let mirror{{t}}_{{q}}{{part}} = cells[image_local * {{tile.pitch}}u + ({{(radix - q) * span}}u - j{{s}}_{{t}} - image_shift){{"" if q else " %% %du" % (radix * span)}}];
{% if part == "y" %}
    let mirror{{t}}_{{q}} = {{T}}(mirror{{t}}_{{q}}x, mirror{{t}}_{{q}}y);
{% endif %}
{% endfor %}
{% endfor %}
{% endfor %}
{% endif %}

{% for t in range(turns) if tile.convolves %}
{% for q in range(radix) if 2 * q < radix %}
    {
        let element = j{{s}}_{{t}} + {{q * span}}u;
        let index = result_index(line{{s}}, element);
        let result = finish(index, times(conj_{{T}}(out{{s}}_{{t}}[{{q}}]), chirp(element)));
        if live{{s}}_{{t}} & (number{{s}} < p.lines) & (element < p.radix) { deliver(line{{s}}, index, result); }
    }
{% endfor %}
{% endfor %}
{% for t in range(turns) if not tile.convolves %}
{% if unpairs %}
    let root{{t}} = unit_root(result_index(line{{s}}, j{{s}}_{{t}}));
{% endif %}
{% for q in range(radix) %}
    let index{{t}}_{{q}} = result_index(line{{s}}, j{{s}}_{{t}} + {{q * span}}u);
{% set value = "out%d_%d[%d]" % (s, t, q) %}
{% if unpairs %}
    let result{{t}}_{{q}} = finish(index{{t}}_{{q}}, unpair({{value}}, mirror{{t}}_{{q}}, {{rotated("root%d" % t, q, 2 * radix)}}));
{% else %}
    let result{{t}}_{{q}} = finish(index{{t}}_{{q}}, {{value}});
{% endif %}
{% endfor %}
    if live{{s}}_{{t}} & (number{{s}} < p.lines) {
{% for q in range(radix) %}
        deliver(line{{s}}, index{{t}}_{{q}}, result{{t}}_{{q}});
{% endfor %}
    }
{% endfor %}
{% if unpairs %}
    if (lane{{s}} + line{{s}}.phase == 0u) & (number{{s}} < p.lines) {
        let middle = {{T}}(out{{s}}_0[0].x - out{{s}}_0[0].y, 0.0);
        deliver(line{{s}}, p.signal_length / 2u, finish(p.signal_length / 2u, middle));
    }
{% endif %}
}
