// Connected components, by union and find. Each row of the mask is `p.pitch` words of bits, and a
// node is a run of set bits in one word, named by the flat position of its first element.
// Unless `runs`, neighbours in a row are not joined, and each bit is a node.
{% set budget = none %}

fn starts_of(word: u32) -> u32 { return word{{" & ~(word << 1u)" if runs}}; }
fn up_to(bit: u32) -> u32 { return 0xffffffffu >> (31u - bit); }
fn first_of(index: u32) -> u32 { return index / p.pitch * p.width + index % p.pitch * 32u; }

{% if phase != "pack" %}
fn node_at(row: u32, column: u32) -> u32 {
    let starts = starts_of(bits_load(row * p.pitch + column / 32u));
    return row * p.width + (column & ~31u) + firstLeadingBit(starts & up_to(column % 32u));
}
{% endif %}

{% if phase in ["join", "roots"] %}
{% include "regions/forest.wgsl" %}
{% endif %}

{% if phase == "pack" %}
fn run(group: u32, thread: u32) {
    let index = group * {{threads}}u + thread;
    if index >= p.words { return; }
    let first = first_of(index);
    let count = min(32u, p.width - index % p.pitch * 32u);
    var word = 0u;
    let skipped = first % 4u;
    for (var i = 0u; i < count + skipped; i += 4u) {
        let four = vec4u(mask_load4(first - skipped + i));
        let nibble = four.x | (four.y << 1u) | (four.z << 2u) | (four.w << 3u);
        word |= select(nibble << ((i - skipped) % 32u), nibble >> skipped, i == 0u);
    }
    word &= up_to(count - 1u);
    bits_store(index, word);
    for (var rest = starts_of(word); rest != 0u; rest &= rest - 1u) {
        let node = first + firstTrailingBit(rest);
        parents_store(node, node);
    }
}

{% elif phase == "join" %}
// The steps to the neighbours that come earlier: two bits for each axis, the last axis lowest.
var<private> links: array<u32, {{links | length}}> = array({{links | join("u, ")}}u);

fn word_at(row: u32, place: u32) -> u32 {
    return select(0u, bits_load(row * p.pitch + min(place, p.pitch - 1u)), place < p.pitch);
}

fn run(group: u32, thread: u32) {
    let index = group / {{links | length}}u * {{threads}}u + thread;
    if index >= p.words { return; }
    let link = links[group % {{links | length}}u];
    let row = index / p.pitch;
    let place = index % p.pitch;
    var other = 0u;
    var rest = row;
    var rows = 1u;
{% for axis in range(rank - 2, -1, -1) %}
    let at{{axis}} = rest % p.extent{{axis}} + ((link >> {{2 * (rank - 1 - axis)}}u) & 3u) - 1u;
    if at{{axis}} >= p.extent{{axis}} { return; }
    other += at{{axis}} * rows;
    rest /= p.extent{{axis}};
    rows *= p.extent{{axis}};
{% endfor %}
    let side = link & 3u;
    let before = word_at(other, place - 1u);
    let facing = word_at(other, place);
    var neighbours = facing;
    if side == 0u { neighbours = (facing << 1u) | (before >> 31u); }
    if side == 2u { neighbours = (facing >> 1u) | (word_at(other, place + 1u) << 31u); }
    var contacts = bits_load(index) & neighbours;
{% if runs %}
    if other == row {
        contacts &= 1u;
    } else {
        // Two runs that lie side by side are joined only where they first meet.
        let last = select(before >> (30u + side % 2u), facing, side == 2u);
        contacts &= ~((contacts << 1u) | (last & (word_at(row, place - 1u) >> 31u)));
    }
{% endif %}
    for (; contacts != 0u; contacts &= contacts - 1u) {
        let column = place * 32u + firstTrailingBit(contacts);
        join(node_at(row, column), node_at(other, column + side - 1u));
    }
}

{% elif phase == "roots" %}
fn run(group: u32, thread: u32) {
    let index = group * {{threads}}u + thread;
    if index >= p.words { return; }
    var found = 0u;
    for (var rest = starts_of(bits_load(index)); rest != 0u; rest &= rest - 1u) {
        let bit = firstTrailingBit(rest);
        let node = first_of(index) + bit;
        let root = root_of(node);
        parents_atomic_min(node, root);
        found |= u32(root == node) << bit;
    }
    roots_store(index, found);
    counts_store(index, countOneBits(found));
}

{% else %}
// A component's number is the count of the roots up to its own.
fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
    let row = i / p.width;
    let column = i - row * p.width;
    var number = 0u;
    if ((bits_load(row * p.pitch + column / 32u) >> (column % 32u)) & 1u) != 0u {
        let root = parents_load(node_at(row, column));
        let along = root % p.width;
        let index = root / p.width * p.pitch + along / 32u;
        number = ends_load(index) - countOneBits(roots_load(index) & ~up_to(along % 32u));
    }
    out_store(i, i32(number));
}
{% endif %}
