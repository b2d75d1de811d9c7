// A binary search of an ascending table for each value. It gives the number of elements before the
// value, counting its equals if `p.right`; or, where `I` is bool, whether the table holds it.
{% include "order/key.wgsl" %}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let value = values_load(item);
    let key = key_of(value);
    var low = 0u;
    var high = p.length;
    while low < high {
        let middle = (low + high) / 2u;
        let probe = key_of(table_load(middle * p.stride));
        let passed = select(precedes(probe, key), !precedes(key, probe), p.right != 0u);
        low = select(low, middle + 1u, passed);
        high = select(middle, high, passed);
    }
{% if I == "bool" %}
    out_store(item, low < p.length && equal_{{T}}(table_load(low * p.stride), value));
{% else %}
    out_store(item, {{I}}_from_uint32(low));
{% endif %}
}
