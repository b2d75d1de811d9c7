// Finds the elements of each row at `count` ranks without moving any, a byte at a time from the top.
// For each rank, `state` has the two words of the key so far, and its rank among the keys that start
// like that. The "count" phase counts the next byte of those keys, and "pick" chooses it.
// Elements come as their bits, `W`. Ranks whose keys start alike share the counts of the first.
{% from "order/each.jinja" import each with context %}
{% set sign = "vec2u(0u, 0x80000000u)" if W == "uint64" else "vec2u(0x80000000u, 0u)" %}
{% set ones = "vec2u(~0u)" if W == "uint64" else "vec2u(~0u, 0u)" %}
{% set top = "y" if W == "uint64" else "x" %}

var<workgroup> cells: array<atomic<u32>, {{256 * count if phase == "count" else 1024}}>;

fn known_bits(key: vec2u) -> vec2u { return key & vec2u(p.known0, p.known1); }
fn start_of(entry: u32) -> vec2u { return known_bits(vec2u(state_load(3u * entry), state_load(3u * entry + 1u))); }

{% if phase == "count" %}
// Unlike a sort's key, this tells the zeros apart, so that the element can be had back from it.
fn key_of(x: {{W}}) -> vec2u {
    let bits = {{"to_bits_uint64(x)" if W == "uint64" else "vec2u(x, 0u)"}};
    let flip = {{ones}} & vec2u(p.flip);
{% if kind == "f" %}
    let size = {{"(bits.y << 1u) | min(bits.x, 1u)" if W == "uint64" else "bits.x << 1u"}};
    let key = bits ^ select({{sign}}, {{ones}}, bits.{{top}} >= 0x80000000u) ^ flip;
    return select(key, {{ones}}, size > {{"0xffe00000u" if W == "uint64" else "0xff000000u"}});
{% else %}
    return bits ^ flip{{" ^ " + sign if kind == "i"}};
{% endif %}
}

fn run(group: u32, thread: u32) {
    let row = group / p.blocks;
    let block_start = group % p.blocks * p.block_size;
    let block_end = min(p.length, block_start + p.block_size);
{% for rank in range(count) %}
    let start{{rank}} = start_of(row * {{count}}u + {{rank}}u);
    atomicStore(&cells[{{256 * rank}}u + thread], 0u);
{% endfor %}
    workgroupBarrier();
    for (var first = block_start + thread; first < block_end; first += {{items * threads}}u) {
        var values: array<{{W}}, {{items}}>;
{% call each(items) %}
        values[k] = x_load(row * p.length + min(first + k * {{threads}}u, block_end - 1u));
{% endcall %}
{% call each(items) %}
        let key = key_of(values[k]);
        var owner = {{count}}u;
{% for rank in range(count) | reverse %}
        owner = select(owner, {{rank}}u, all(known_bits(key) == start{{rank}}));
{% endfor %}
        if owner < {{count}}u && first + k * {{threads}}u < block_end {
            let digit = (select(key.x, key.y, p.shift >= 32u) >> (p.shift % 32u)) & 255u;
            atomicAdd(&cells[256u * owner + digit], 1u);
        }
{% endcall %}
    }
    workgroupBarrier();
    for (var cell = thread; cell < {{256 * count}}u; cell += 256u) {
        let found = atomicLoad(&cells[cell]);
        if found > 0u { counts_atomic_add(row * {{256 * count}}u + cell, found); }
    }
}
{% else %}
{% include "order/prefix.wgsl" %}

fn element_of(key: vec2u) -> {{W}} {
    let ascending = key ^ ({{ones}} & vec2u(p.flip));
{% if kind == "f" %}
    let bits = ascending ^ select({{ones}}, {{sign}}, ascending.{{top}} >= 0x80000000u);
{% else %}
    let bits = ascending{{" ^ " + sign if kind == "i"}};
{% endif %}
    return {{"from_bits_uint64(bits)" if W == "uint64" else "bits.x"}};
}

// A workgroup to a row, and a thread to a digit. It clears the counts for the next byte.
fn run(row: u32, thread: u32) {
    let first = row * p.count;
    for (var rank = 0u; rank < p.count; rank++) {
        let entry = first + rank;
        let start = start_of(entry);
        var owner = entry;
        for (var other = first; other < entry; other++) {
            owner = select(owner, min(owner, other), all(start_of(other) == start));
        }
        let found = counts_load(256u * owner + thread);
        let within = state_load(3u * entry + 2u) - sum_before(thread, found);
        if within < found {
            let digit = thread << (p.shift % 32u);
            let key = start | select(vec2u(digit, 0u), vec2u(0u, digit), p.shift >= 32u);
            next_store(3u * entry, key.x);
            next_store(3u * entry + 1u, key.y);
            next_store(3u * entry + 2u, within);
            out_store(entry, element_of(key));
        }
    }
    for (var rank = 0u; rank < p.count; rank++) { counts_store(256u * (first + rank) + thread, 0u); }
}
{% endif %}
