// Philox4x32-10, and fractions from its words.

fn full_product(a: u32, b: u32) -> vec2u {
    return {{"to_bits_uint64(u64(a) * u64(b))" if int64 else "wide_product(a, b)"}};
}

// For a kernel that fills several streams: how far its workgroup's is past the given one.
var<private> streams_on: u32;

// One word for each element of a quad.
fn words(quad: u32, draw: u32) -> vec4u {
    let stream = to_bits_uint64(given_stream());
    let number = stream.x + streams_on;
    var state = vec4u(quad, draw, number, stream.y + u32(number < stream.x));
    var key = vec2u(to_bits_uint64(given_key()).x, to_bits_uint64(given_key()).y);
{% for _ in range(10) %}
    {
        let first = full_product(0xd2511f53u, state.x);
        let second = full_product(0xcd9e8d57u, state.z);
        state = vec4u(second.y ^ state.y ^ key.x, second.x, first.y ^ state.w ^ key.y, first.x);
        key += vec2u(0x9e3779b9u, 0xbb67ae85u);
    }
{% endfor %}
    return state;
}

{% if T in ["float32", "float64"] %}
{% if fuses %}
// In place of the library's, which splits its factors: the same bits in one step.
fn product_excess_{{T}}(a: {{T}}, b: {{T}}, c: {{T}}) -> {{T}} {
    return opaque_{{T}}(fma(a, b, -distinct_{{T}}(c)));
}
{% endif %}

// The first draw holds the leading bits, so float32 values are float64 ones cut short.
// `fraction` is exact and in [0, 1). `positive_fraction` is rounded once and in (0, 1]; it keeps
// every bit near zero, where the normal distribution's tails come from.
{% if T == "float32" %}
fn fraction(high: u32, low: u32) -> f32 { return f32(high >> 8u) * {{2.0 ** -24}}; }
fn positive_fraction(high: u32, low: u32) -> f32 {
    // The last byte and a half, by way of 2^23 plus that byte. Only the last sum rounds.
    let last = fma(bitcast<f32>((high & 255u) | 0x4b000000u), {{2.0 ** -32}}, {{2.0 ** -33 - 2.0 ** -9}});
    return fma(f32(high & ~255u), {{2.0 ** -32}}, opaque_float32(last));
}
{% else %}
fn fraction(high: u32, low: u32) -> f64 {
    return f64(high) * {{2.0 ** -32}} + f64(low >> 11u) * {{2.0 ** -53}};
}
fn positive_fraction(high: u32, low: u32) -> f64 {
    return f64(high) * {{2.0 ** -32}} + opaque_float64((f64(low) + 0.5) * {{2.0 ** -64}});
}
{% endif %}

// In (0, 1), so that its logarithm is finite and not zero.
fn open_fraction(high: u32, low: u32) -> {{T}} {
    return min(positive_fraction(high, low), {{1 - 2.0 ** (-24 if T == "float32" else -53)}});
}
{% endif %}
