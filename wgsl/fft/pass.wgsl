// Where one pass of a Stockham transform reads and writes. The data are (outer, length, inner).
// A pass makes transforms of length `span * radix` out of those of length `span`. Its unit is the
// line: `radix` elements that lie `pitch` apart going in, and `span` apart coming out.
// Padding, real and Hermitian data, the direction and the scale are all handled on the way.
{% include "fft/roots.wgsl" %}

// Where its row starts in x and in out, its first index in each, and its index within the span.
struct Line {
    x_row: u32, out_row: u32, x_first: u32, out_first: u32, phase: u32,
{% if mirror_axes %}
    image_row: u32, has_image: u32,
{% endif %}
}

fn locate(number: u32) -> Line {
    var line: Line;
{% if whole_rows %}
    let row = number;
    line.x_row = number * p.x_outer;
    line.out_row = number * p.kept;
{% else %}
    let rest = number / p.inner;
    let inner = number - rest * p.inner;
    let outer = rest / p.pitch;
    let row = outer * p.inner + inner;
    line.x_row = outer * p.x_outer + inner * p.x_inner;
    line.out_row = outer * p.kept * p.inner + inner;
    line.x_first = rest - outer * p.pitch;
    line.phase = line.x_first % p.span;
    line.out_first = (line.x_first - line.phase) * p.radix + line.phase;
{% endif %}
{% if mirror_axes %}
{% set rank, halved_axis = mirror_axes %}
    // The spectrum of a real array is its own conjugate, with each transformed index negated.
    line.out_row = 0u;
    let rest{{rank}} = row;
{% for axis in range(rank - 1, -1, -1) %}
    let rest{{axis}} = {{"rest%d / p.extent%d" % (axis + 1, axis) if axis else "0u"}};
    let at{{axis}} = rest{{axis + 1}} - rest{{axis}} * p.extent{{axis}};
    let image{{axis}} = select(p.period{{axis}} - at{{axis}}, at{{axis}}, (at{{axis}} == 0u) | (p.period{{axis}} == 0u));
    line.out_row += at{{axis}} * p.stride{{axis}};
    line.image_row += image{{axis}} * p.stride{{axis}};
{% endfor %}
    line.has_image = u32(image{{halved_axis}} != at{{halved_axis}});
{% endif %}
    return line;
}

// The first and the middle term of a real signal's spectrum have no imaginary part.
fn hermitian_term(index: u32, z: {{T}}) -> {{T}} {
    return {{T}}(z.x, where_{{F}}((index == 0u) | (2u * index == p.signal_length), 0.0, z.y));
}

// No branch guards a load, so that a thread's loads are all in flight together.
fn term(line: Line, index: u32) -> {{T}} {
    let stored = {{"min(index, p.signal_length - index)" if source == "hermitian" else "index"}};
    let value = x_load(line.x_row + {{"min(stored, p.available - 1u)" if padded else "stored"}} * p.x_step);
{% if source == "real" %}
    var z = {{T}}(value, 0.0);
{% elif source == "hermitian" %}
    let sign = select(x_sign(), -x_sign(), stored != index);
    var z = hermitian_term(index, {{T}}(value.x, value.y * sign));
{% else %}
    var z = {{T}}(value.x, value.y * x_sign());
{% endif %}
{% if before %}
    z = times(z, before_load(min(index, p.signal_length - 1u)));
{% endif %}
{% if padded %}
    let given = (stored < p.available){{" & (index < p.signal_length)" if source == "hermitian" else ""}};
    z = where_{{T}}(given, z, {{T}}());
{% endif %}
    return z;
}

fn source_index(line: Line, element: u32) -> u32 {
    return {{"element" if whole_rows else "line.x_first + element * p.pitch"}};
}

// With `halved`, two neighbouring values of a real signal are one complex value of half as many.
fn fetch(line: Line, element: u32) -> {{T}} {
    let index = source_index(line, element);
{% if halved and source == "real" %}
    return {{T}}(term(line, 2u * index).x, term(line, 2u * index + 1u).x);
{% else %}
    return term(line, index);
{% endif %}
}

fn result_index(line: Line, element: u32) -> u32 {
    return {{"element" if whole_rows else "line.out_first + element * p.span"}};
}

fn finish(index: u32, value: {{T}}) -> {{T}} {
{% if after %}
    return out_scale() * times(conj_{{T}}(value), after_load(min(index, p.kept - 1u)));
{% else %}
    return out_scale() * value;
{% endif %}
}

fn deliver(line: Line, index: u32, z: {{T}}) {
{% if cut %}
    if index >= p.kept { return; }
{% endif %}
{% set step = " * p.out_step" if mirror_axes else "" if whole_rows else " * p.inner" %}
    let value = {{dict(complex="z", real="z.x", hermitian="hermitian_term(index, z)")[result]}};
    out_store(line.out_row + index{{step}}, value);
{% if mirrors %}
    let image = select(p.kept - index, 0u, index == 0u);
    if {{"line.has_image != 0u" if mirror_axes else "image != index"}} {
        out_store(line.{{"image_row" if mirror_axes else "out_row"}} + image{{step}}, conj_{{T}}(value));
    }
{% endif %}
}
