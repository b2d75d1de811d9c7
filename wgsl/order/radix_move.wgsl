// One pass of the radix sort: moves each block of a row to where its digits belong, stably.
// `counts` is from radix_count.wgsl. There is a thread per digit.
// A tile is first put in order in workgroup memory, so that it leaves in runs of equal digits.
// `index_from` is "position" or "indices" when the elements' first positions travel with them.
// The `indices` may be any unsigned integers, of `carried` words. With `pairs`, each element of 4
// bytes is stored beside its index: runs that are twice as long leave fewer sectors partly written.
{% from "order/each.jinja" import each with context %}
{% include "order/digit.wgsl" %}
{% set tile = items * threads %}

// In turn: a counter per team and digit; then the tile, followed by each digit's destination.
var<workgroup> cells: array<atomic<u32>, {{items + 1}} * 256>;
{% include "order/prefix.wgsl" %}

// Neighbouring teams keep one digit's counters in different banks.
fn counter(team: u32, digit: u32) -> u32 { return digit ^ (team * 272u); }

// How many elements have the digit in the blocks before this one, and in the whole row.
fn counted(row: u32, block: u32, blocks: u32, digit: u32) -> vec2u {
    var sums = vec2u();
    var level = row * p.blocks;
    var above = p.trees + row * p.nodes;
    var node = block;
    var width = blocks;
    while width > 0u {
        let first = node - node % {{fan}}u;
        sums.y = 0u;
{% call each(fan) %}
        let found = counts_load((level + min(first + k, width - 1u)) * 256u + digit);
        sums += select(vec2u(), vec2u(found), vec2u(first + k) < vec2u(node, width));
{% endcall %}
        width = select(0u, (width + {{fan - 1}}u) / {{fan}}u, width > {{fan}}u);
        node /= {{fan}}u;
        level = above;
        above += width;
    }
    return sums;
}

fn run(launched: u32, thread: u32) {
    // The last blocks that were counted may still be in the cache.
    let group = p.groups - 1u - launched;
    let row = group / p.blocks;
    let block = group % p.blocks;
    let origin = row * p.length;
    let block_end = end_of(block);
    prepare(row);

    let sums = counted(row, block, select(p.blocks, 0u, block_end == 0u), thread);
    var next = origin + sums.x + sum_before(thread, sums.y);

    // Sixteen teams of sixteen threads each take a stretch of the tile, a row of sixteen at a time.
    let team = thread / 16u;
    let seat = thread % 16u;
    let first = team * {{16 * items}}u + seat;

    for (var start = block * p.block_size; start < block_end; start += {{tile}}u) {
        let count = min({{tile}}u, block_end - start);
        var values: array<{{T}}, {{items}}>;
{% call each(items) %}
        values[k] = x_load({{pitch}}u * (origin + start + min(first + 16u * k, count - 1u)));
{% endcall %}
{% call each(16) %}
        atomicStore(&cells[k * 256u + thread], 0u);
{% endcall %}

        // A counter's high half counts the team's elements with its digit. Its low half says which
        // seats added one in this round, which ranks them whatever order the additions took.
        var places: array<u32, {{items}}>;
        workgroupBarrier();
{% call each(items) %}
        let cell = counter(team, select(255u, digit_of(values[k]), first + 16u * k < count));
        atomicAdd(&cells[cell], 0x10000u + (1u << seat));
        workgroupBarrier();
        let seen = atomicLoad(&cells[cell]);
        workgroupBarrier();
        let seats = seen & 0xffffu;
        if seats >> seat == 1u { atomicSub(&cells[cell], seats); }
        places[k] = (cell << 16u) + (seen >> 16u) - countOneBits(seats >> seat);
{% endcall %}

        // The last subtractions may still be under way, but they leave the high halves alone.
        var earlier: array<u32, 16>;
        var total = 0u;
{% call each(16) %}
        earlier[k] = total;
        total += atomicLoad(&cells[counter(k, thread)]) >> 16u;
{% endcall %}
        workgroupBarrier();
        let digit_start = sum_before(thread, total);
{% call each(16) %}
        atomicStore(&cells[counter(k, thread)], digit_start + earlier[k]);
{% endcall %}
        workgroupBarrier();
{% call each(items) %}
        places[k] = atomicLoad(&cells[places[k] >> 16u]) + (places[k] & 0xffffu);
{% endcall %}
        workgroupBarrier();
        atomicStore(&cells[{{tile}}u + thread], next - digit_start);
        next += total;

        var moved: array<Key, {{items}}>;
{% for word in range(words) %}
{% set part = "" if words == 1 else "[%d]" % word %}
{% call each(items) %}
        atomicStore(&cells[places[k]], to_bits_{{T}}(values[k]){{part}});
{% endcall %}
        workgroupBarrier();
{% call each(items) %}
        moved[k]{{part}} = atomicLoad(&cells[k * 256u + thread]);
{% endcall %}
{% if not loop.last %}
        workgroupBarrier();
{% endif %}
{% endfor %}

        var destinations: array<u32, {{items}}>;
{% call each(items) %}
        let in_tile = k * 256u + thread;
        let value = from_bits_{{T}}(moved[k]);
        destinations[k] = atomicLoad(&cells[{{tile}}u + digit_of(value)]) + in_tile;
{% if stores_values %}
        if in_tile < count { out_store(destinations[k], value); }
{% endif %}
{% endcall %}
        workgroupBarrier();

{% if index_from %}
        var sources: array<{{"uint32" if carried == 1 else "vec2u"}}, {{items}}>;
{% call each(items) %}
        let at = start + min(first + 16u * k, count - 1u);
        sources[k] = {{"at" if index_from == "position" else "to_bits_uint%d(indices_load(%du * (origin + at)))" % (32 * carried, pitch)}};
{% endcall %}
{% for word in range(carried) %}
{% set part = "" if carried == 1 else "[%d]" % word %}
{% call each(items) %}
        atomicStore(&cells[places[k]], sources[k]{{part}});
{% endcall %}
        workgroupBarrier();
{% call each(items) %}
        sources[k]{{part}} = atomicLoad(&cells[k * 256u + thread]);
{% endcall %}
        workgroupBarrier();
{% endfor %}
{% call each(items) %}
{% if pairs %}
        if k * 256u + thread < count { pairs_store(destinations[k], from_bits_uint64(vec2u(moved[k], sources[k]))); }
{% else %}
        let source = {{I ~ "_from_uint32" if carried == 1 else "from_bits_" ~ I}}(sources[k]);
        if k * 256u + thread < count { order_store(destinations[k], source); }
{% endif %}
{% endcall %}
{% endif %}
    }
}
