// Draws the counts of counts.wgsl from its table, in float32 and with half the random bits. Where
// that precision cannot tell what the sampler would do, it leaves the element to it: a thread's word
// of `doubts` has a bit for each such item.
{% include "random/bits.wgsl" %}
{% include "random/items.wgsl" %}

// A thread starts its next element as soon as one is settled, and so seldom waits for its
// neighbours. It keeps the chosen entries here, to store them in step with those.
var<workgroup> chosen: array<u32, {{items * threads}}>;

fn number(at: u32) -> f32 { return bitcast<f32>(table_load(at)); }

fn run(group: u32, thread: u32) {
    let centre = number({{entries}}u);
    let width = number({{entries + 1}}u);
    let mode = table_load({{entries + 2}}u);
    var item = 0u;
    var attempt = 0u;
    var doubts = 0u;
    while item < {{items}}u {
        let u = (vec2f(words(element_of(group, thread, item), 2u * attempt).xy) + 0.5) * {{2.0 ** -32}};
        // What the missing bits can add to the error of u.x, relative to it.
        let missing = {{2.0 ** -32}} / u.x;
        let reach = width / u.x;
        let step = centre + reach * (u.y - 0.5);
        let error = reach * ({{2.0 ** -20}} + missing);
        // The first and the last entry stand for all the steps beyond them too.
        let ends = floor(clamp(step + vec2f(-error, error), vec2f(-{{entries // 2}}.0), vec2f({{entries // 2 - 1}}.0)));
        let low = u32(ends.x + {{entries // 2}}.0);
        let high = u32(ends.y + {{entries // 2}}.0);
        // The limits fall away on both sides of the mode, so this is the greatest of the range.
        let limit = number(max(low, min(mode, high)));
        let doubt = u.x * ({{margin}} + missing);
        if u.x - doubt > limit && attempt + 1u < {{attempts}}u {
            attempt++;
        } else {
            let accepted = low == high && low > 0u && high < {{entries - 1}}u && u.x + doubt < limit;
            chosen[item * {{threads}}u + thread] = low;
            doubts |= u32(!accepted) << item;
            item++;
            attempt = 0u;
        }
    }
    let origin = from_bits_int64(vec2u(table_load({{entries + 3}}u), table_load({{entries + 4}}u)));
    doubts_store(group * {{threads}}u + thread, doubts);
    for (var k = 0u; k < {{items}}u; k += 4u) {
        let counts = int64x4({% for lane in range(4) %}add_int64(origin, int64_from_uint32(chosen[(k + {{lane}}u) * {{threads}}u + thread])), {% endfor %});
        if element_of(group, thread, k) < p.count { out_store4(element_of(group, thread, k), counts); }
    }
}
