// Random values from Philox4x32-10. A thread fills a few quads of a new array, the last one whole.
// The counter is (quad, draw, stream), so no value depends on the grid or on the adapter.
{% include "random/bits.wgsl" %}
{% set R = T %}
{% include "random/results.wgsl" %}

{% if distribution == "integers" %}
// A candidate from 0 to `largest` as (low word, high word, whether it is accepted).
fn candidate(first: u32, second: u32, largest: vec2u) -> vec3u {
    if largest.y == 0u && largest.x != ~0u {
        // Lemire's method: the high word of a product, unless the low word falls in the excess.
        let count = largest.x + 1u;
        let product = full_product(first, count);
        return vec3u(product.y, 0u, u32(product.x >= (0u - count) % count));
    }
    let high = second & select(~0u >> (31u - firstLeadingBit(largest.y | 1u)), 0u, largest.y == 0u);
    return vec3u(first, high, u32(high < largest.y || (high == largest.y && first <= largest.x)));
}

fn generate(quad: u32) -> {{T}}x4 {
{% for lane in range(4) %}
{% set access = "_load(min(4u * quad + %du, p.count - 1u))" % lane if bounds_vary else "()" %}
    let low{{lane}} = low{{access}};
    let largest{{lane}} = to_bits_uint64(largest{{access}});
    var found{{lane}} = vec3u();
{% endfor %}
    // Each round accepts a value with a probability above one half.
    for (var draw = 0u; (found0.z & found1.z & found2.z & found3.z) == 0u; draw += 2u) {
        let first = words(quad, draw);
        let second = {{"words(quad, draw + 1u)" if wide else "vec4u()"}};
{% for lane in range(4) %}
        if found{{lane}}.z == 0u {
            found{{lane}} = candidate(first[{{lane}}], second[{{lane}}], largest{{lane}});
        }
{% endfor %}
    }
    return {{T}}x4(
{% for lane in range(4) %}
        {{T}}_from_uint64(add_uint64(low{{lane}}, from_bits_uint64(found{{lane}}.xy))),
{% endfor %}
    );
}
{% elif distribution == "high_words" %}
// Those of the integers of the whole range of uint64.
fn generate(quad: u32) -> uint32x4 {
    let high = words(quad, 1u);
    return uint32x4(high.x, high.y, high.z, high.w);
}
{% else %}
{% if distribution == "normal" %}
{% if fuses %}
// No step here cancels another, so on such an adapter the compiler may regroup them.
fn opaque_{{T}}(x: {{T}}) -> {{T}} { return x; }
{% endif %}

// Two independent values, by the Box-Muller transform.
fn normal_pair(high: vec2u, low: vec2u) -> vec2<{{T}}> {
    let square = abs(2.0 * moderate_log_{{T}}(opaque_{{T}}(positive_fraction(high.x, low.x))));
    return moderate_sqrt_{{T}}(square) * moderate_sincospi_{{T}}(2.0 * fraction(high.y, low.y));
}
{% endif %}

fn generate(quad: u32) -> {{T}}x4 {
    let high = words(quad, 0u);
    let low = {{"vec4u()" if T == "float32" else "words(quad, 1u)"}};
{% if distribution == "normal" %}
    return {{T}}x4(normal_pair(high.xy, low.xy), normal_pair(high.zw, low.zw));
{% else %}
{% set fraction = "open_fraction" if distribution == "open" else "fraction" %}
    return {{T}}x4({% for lane in "xyzw" %}{{fraction}}(high.{{lane}}, low.{{lane}}), {% endfor %});
{% endif %}
}
{% endif %}

{% set together = 1 if parts is defined else together %}
fn run(group: u32, thread: u32) {
    let end = min((p.count + 3u) / 4u, (group + 1u) * {{quads * threads}}u);
    for (var quad = group * {{quads * threads}}u + thread; quad < end; quad += {{together * threads}}u) {
{% for n in range(together) %}
        let values{{n}} = generate(quad + {{n * threads}}u);
{% endfor %}
{% for n in range(together) %}
        if quad + {{n * threads}}u < end { give(4u * (quad + {{n * threads}}u), values{{n}}); }
{% endfor %}
    }
}
