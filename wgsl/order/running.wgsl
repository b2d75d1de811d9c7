// The running value of a scan, and the totals that pass from one chunk of a line to the next.
{% if scaled %}
// A product keeps its exponent apart. Otherwise the product of some later factors could overflow
// or vanish where no running product does, and 0 * inf would give NaN.
{% set R = {"complex64": "float32", "complex128": "float64"}.get(T) %}
struct Running { value: {{T}}, exponent: i32 }

// After this, forty or so products stay far from the ends of the range.
fn normalized(a: Running) -> Running {
{% if R %}
    let regular = isfinite_{{T}}(a.value) & !iszero_{{T}}(a.value);
    let shift = select(0, larger_exponent_{{R}}(a.value), regular);
    let value = shift_exponents_{{R}}(a.value, -shift);
{% else %}
    let shift = select(0, exponent_{{T}}(a.value), isregular_{{T}}(a.value));
    let value = shift_exponent_{{T}}(a.value, -shift);
{% endif %}
    return Running(value, clamp(a.exponent + shift, -{{2 ** 24}}, {{2 ** 24}}));
}
fn running(x: {{T}}) -> Running { return normalized(Running(x, 0)); }
fn combine(a: Running, b: Running) -> Running {
    return Running(opaque_{{T}}(multiply_{{T}}(a.value, b.value)), a.exponent + b.exponent);
}
fn value_of(a: Running) -> {{T}} {
{% if R %}
    return {{T}}(scalbn_{{R}}(a.value.x, a.exponent), scalbn_{{R}}(a.value.y, a.exponent));
{% else %}
    return scalbn_{{T}}(a.value, a.exponent);
{% endif %}
}
{% else %}
alias Running = {{T}};

fn normalized(a: Running) -> Running { return a; }
fn running(x: {{T}}) -> Running { return x; }
fn combine(a: Running, b: Running) -> Running { return {{operation}}_{{T}}(a, b); }
fn value_of(a: Running) -> {{T}} { return a; }
{% endif %}

{% if phase != "whole" %}
fn total_at(i: u32) -> Running {
    return {{"Running(totals_load(i), exponents_load(i))" if scaled else "totals_load(i)"}};
}
{% endif %}
{% if phase == "finish" %}
// Each nonzero digit of the chunk's number selects one total of earlier chunks in the tree.
fn has_carry(chunk: u32, level: u32) -> bool {
    return (chunk >> (level * {{level_bits}}u)) % {{2 ** level_bits}}u != 0u;
}
fn carries_of(chunk: u32, first: u32, step: u32) -> array<Running, {{levels}}> {
    var carries: array<Running, {{levels}}>;
{% for level in range(levels) %}
    if has_carry(chunk, {{level}}u) {
        carries[{{level}}] = total_at(first + (chunk - chunk % {{2 ** (level * level_bits)}}u - 1u) * step);
    }
{% endfor %}
    return carries;
}
{% endif %}
{% if phase in ["totals", "carries"] %}
fn keep_total(i: u32, total: Running) {
{% if scaled %}
    let kept = normalized(total);
    totals_store(i, kept.value);
    exponents_store(i, kept.exponent);
{% else %}
    totals_store(i, total);
{% endif %}
}
{% endif %}
