// The digit, from 0 to 255, by which a radix pass orders an element. A kernel calls `prepare` first.
// The `rule` is one of:
// - "fixed": eight bits of the key from `p.shift`, which lie in one word;
// - "planned": eight bits of the key less a base, as radix_plan.wgsl chose them for `p.turn`;
// - "pivots": the key's place among, and between, the `pivot_count` ascending pivots of its row.
// A planned pass does nothing while word `p.gate` of the plan is zero.
{% include "order/key.wgsl" %}

{% if rule == "pivots" %}
{% for n in range(pivot_count) %}
var<private> pivot{{n}}: Key;
{% endfor %}
fn prepare(row: u32) {
{% for n in range(pivot_count) %}
    pivot{{n}} = key_of(pivots_load(row * {{pivot_count}}u + {{n}}u));
{% endfor %}
}
fn digit_of(x: {{T}}) -> u32 {
    let key = key_of(x);
    return 0u{% for n in range(pivot_count) %} + u32(precedes(pivot{{n}}, key)) + u32(!precedes(key, pivot{{n}})){% endfor %};
}
{% elif rule == "planned" %}
var<private> base: Key;
var<private> shift: u32;
fn prepare(row: u32) {
    base = Key({% for word in range(words) %}plan_load({{word}}u), {% endfor %});
    shift = plan_load(4u + p.turn);
}
fn digit_of(x: {{T}}) -> u32 {
    let key = key_of(x);
{% if words == 1 %}
    return ((key - base) >> (shift % 32u)) & 255u;
{% else %}
    let low = key.x - base.x;
    let high = key.y - base.y - u32(key.x < base.x);
    // The bits that cross between words move in two steps, because a shift by 32 is undefined.
    let n = shift % 32u;
    return select((low >> n) | ((high << 1u) << (31u - n)), high >> n, shift >= 32u) & 255u;
{% endif %}
}
{% else %}
fn prepare(row: u32) {}
fn digit_of(x: {{T}}) -> u32 {
    return (key_of(x){{"" if words == 1 else "[p.shift / 32u]"}} >> (p.shift % 32u)) & 255u;
}
{% endif %}

// Where a block's elements end. In a pass that the plan skips, it has none.
fn end_of(block: u32) -> u32 {
    let end = min(p.length, (block + 1u) * p.block_size);
{% if rule == "planned" %}
    return select(end, 0u, plan_load(p.gate) == 0u || plan_load(4u + p.turn) == ~0u);
{% else %}
    return end;
{% endif %}
}
