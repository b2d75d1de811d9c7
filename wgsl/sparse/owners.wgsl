// Gives the row of each entry. A thread takes eight neighbours, and searches all rows only for the first.
{% from "sparse/owner.jinja" import owner %}

{{owner("owner", "indptr")}}
// The same, by steps that double, for a row that is likely to be near.
fn near_owner(start: u32, entry: u32) -> u32 {
    var low = start;
    var high = start + 1u;
    while u32(indptr_load(high)) <= entry {
        low = high;
        high = min(high + (high - start), p.rows);
    }
    return owner(low, high, entry);
}

fn run(group: u32, thread: u32) {
    let first = 8u * (group * {{threads}}u + thread);
    if first >= p.size { return; }
    let row0 = owner(0u, p.rows, first);
{% for k in range(1, 8) %}
    let row{{k}} = near_owner(row{{k - 1}}, min(first + {{k}}u, p.size - 1u));
{% endfor %}
    if first + 8u <= p.size {
        out_store4(first, vec4i(vec4u(row0, row1, row2, row3)));
        out_store4(first + 4u, vec4i(vec4u(row4, row5, row6, row7)));
    } else {
{% for k in range(7) %}
        if first + {{k}}u < p.size { out_store(first + {{k}}u, i32(row{{k}})); }
{% endfor %}
    }
}
