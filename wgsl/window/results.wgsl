// Stores `result(item)` for each element. Where several share a word, one thread takes four.
fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
{% if wide %}
    var values = {{O}}x4();
    for (var lane = 0u; lane < 4u; lane++) {
        values = {{O}}x4(values.yzw, stored(result(min(4u * item + lane, p.last))));
    }
    out_store4(4u * item, values);
{% else %}
    out_store(item, stored(result(item)));
{% endif %}
}
