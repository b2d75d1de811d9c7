// The least (with `p.least`) or the greatest element of each group, and where it is. Each pass takes
// the greatest of one more word of the key, among the elements that have won so far. The last word
// is the position plus one, inverted unless `p.last`. A group of `p.groups` or more is left out.
{% include "order/key.wgsl" %}

fn run(group: u32, thread: u32) {
    let i = group * {{threads}}u + thread;
    if i >= p.size { return; }
    let own = groups_load(i);
    if own >= p.groups { return; }
    let key = key_of(x_load(i)) ^ Key(p.least);
{% for word in range(phase + 1) %}
{% if word == words %}
    let word{{word}} = select(~(i + 1u), i + 1u, p.last != 0u);
{% else %}
    let word{{word}} = key{{"[%d]" % (words - 1 - word) if words > 1}};
{% endif %}
    let cell{{word}} = {{word}}u * p.groups + own;
{% if word < phase %}
    if word{{word}} != best_load(cell{{word}}) { return; }
{% else %}
    if word{{word}} > best_load(cell{{word}}) { best_atomic_max(cell{{word}}, word{{word}}); }
{% endif %}
{% endfor %}
}
