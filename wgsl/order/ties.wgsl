// Finishes the sort of rows that are in order by the leading bits of their keys. Each element ranks
// itself in its run of ties, unless that is longer than `reach`. The `source` of the keys is one of:
// - "planned": those of `x`, less the plan's base. A long run that is out of order opens the gate
//   of the passes over all digits, which then start afresh;
// - "random": `x` is the high word of a stream's uint64, whose low word is drawn again when needed.
//   Such runs are never long.
{% include "order/key.wgsl" %}
{% if source == "random" %}
{% include "random/bits.wgsl" %}

// Rows lie along an axis of the draw that has `p.inner` elements between its own.
fn low_word(item: u32) -> u32 {
    let row = item / p.length;
    let element = (row / p.inner * p.length + indices_load({{pitch}}u * item)) * p.inner + row % p.inner;
    return words(element / 4u, 0u)[element % 4u];
}
{% endif %}

var<workgroup> keys: array<Key, {{tile + 2 * reach}}>;
var<private> leading: Key;

fn are_tied(a: Key, b: Key) -> bool { return all(((a ^ b) & leading) == Key()); }

fn run(group: u32, thread: u32) {
    let start = group * {{tile}}u;
{% if source == "planned" %}
    let runs = plan_load(3u) != 0u;
    let base = vec2u(plan_load(0u), plan_load(1u));
    let shift = plan_load(4u + p.turn);
    leading = select(vec2u(~0u << (shift % 32u), ~0u), vec2u(0u, ~0u << (shift % 32u)), shift >= 32u);
{% else %}
    let runs = true;
    leading = ~0u << p.shift;
{% endif %}
    if runs {
{% for first in range(0, tile + 2 * reach, threads) %}
        let key{{first}} = key_of(x_load({{pitch}}u * (clamp(start + {{first}}u + thread, {{reach}}u, p.size + {{reach - 1}}u) - {{reach}}u)));
{% endfor %}
{% for first in range(0, tile + 2 * reach, threads) %}
        if {{first}}u + thread < {{tile + 2 * reach}}u {
            keys[{{first}}u + thread] = key{{first}}{{" - base - vec2u(0u, u32(key%d.x < base.x))" % first if source == "planned"}};
        }
{% endfor %}
    }
    workgroupBarrier();

    for (var item = start + thread; item < select(0u, min(p.size, start + {{tile}}u), runs); item += {{threads}}u) {
        let cell = item - start + {{reach}}u;
        let key = keys[cell];
        let column = item % p.length;
{% if stores_values %}
        let value = x_load({{pitch}}u * item);
{% endif %}
{% if I %}
        let index = indices_load({{pitch}}u * item);
{% endif %}
        let is_long = (column >= {{reach}}u && are_tied(key, keys[cell - {{reach}}u]))
            || (column + {{reach}}u < p.length && are_tied(key, keys[cell + {{reach}}u]));
        let first = select(cell - min(column, {{reach - 1}}u), cell, is_long);
        let last = select(cell + min(p.length - 1u - column, {{reach - 1}}u), cell, is_long);
        var place = item;
        var repeats = 0u;
        var low = cell;
        var rival = keys[low - 1u];
        while low > first && are_tied(key, rival) {
            place -= u32(precedes(key, rival));
            repeats += u32(all(key == rival));
            low--;
            rival = keys[low - 1u];
        }
        var high = cell;
        rival = keys[high + 1u];
        while high < last && are_tied(key, rival) {
            place += u32(precedes(rival, key));
            repeats += u32(all(key == rival));
            high++;
            rival = keys[high + 1u];
        }
{% if source == "planned" %}
        if (is_long || high - low >= {{reach}}u) && column > 0u && precedes(key, keys[cell - 1u]) {
            plan_store(2u, 1u);
        }
{% else %}
        if repeats > 0u {
            let own = low_word(item);
            for (var other = low; other <= high; other++) {
                if keys[other] == key && other != cell {
                    let theirs = low_word(item + other - cell);
                    place += u32(other > cell && theirs < own) - u32(other < cell && own < theirs);
                }
            }
        }
{% endif %}
{% if stores_values %}
        out_store(place, value);
{% endif %}
{% if I %}
        order_store(place, {{I}}_from_uint32(index));
{% endif %}
    }
}
