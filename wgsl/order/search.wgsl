// A binary search of an ascending table for each value. It gives the number of elements before the
// value, counting its equals if `p.right`; or, if it `finds`, whether the table holds it.
// With `bits`, the tree of search_tree.wgsl first narrows the search to 2^bits elements.
{% include "order/key.wgsl" %}
{% if bits %}
{% include "order/levels.wgsl" %}
{% endif %}

fn is_passed(probe: Key, key: Key) -> bool {
    return select(precedes(probe, key), !precedes(key, probe), p.right != 0u);
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let value = values_load(item);
    let key = key_of(value);
    var low = 0u;
{% if bits %}
    var level = 0u;
    for (var shift = p.top_shift; shift > 0u; shift -= {{bits}}u) {
        var passed = 0u;
{% for quad in range(2 ** bits // 4) %}
        let probes{{quad}} = tree_load4(level + low + {{4 * quad}}u);
{% for lane in range(4) %}
        passed += u32(is_passed(to_bits_{{K}}(probes{{quad}}[{{lane}}]), key));
{% endfor %}
{% endfor %}
        low = min(low + min(passed, {{2 ** bits - 1}}u), last_entry(shift)) << {{bits}}u;
        level += level_size(shift);
    }
    var high = min(low + {{2 ** bits}}u, p.length);
{% else %}
    var high = p.length;
{% endif %}
    while low < high {
        let middle = (low + high) / 2u;
        let passed = is_passed(key_of(table_load(middle * p.stride)), key);
        low = select(low, middle + 1u, passed);
        high = select(middle, high, passed);
    }
{% if finds %}
    out_store(item, u32(low < p.length && equal_{{T}}(table_load(low * p.stride), value)));
{% else %}
    out_store(item, {{I}}_from_uint32(low));
{% endif %}
}
