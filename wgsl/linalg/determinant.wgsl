// The product of each matrix's pivots, or with `logarithmic` its sign and the log of its magnitude.
// The exponent is carried apart, so that only the result itself can overflow or underflow.

fn scaled_by(x: {{T}}, n: i32) -> {{T}} {
    return {{"scalbn_%s(x, n)" % R if T == R else "%s(scalbn_%s(x.x, n), scalbn_%s(x.y, n))" % (T, R, R)}};
}
fn exponent_of(x: {{T}}) -> i32 { return {{"larger_" if T != R}}exponent_{{R}}(x); }

struct Product { digits: {{T}}, exponent: i32 }

fn times(product: Product, factor: {{T}}) -> Product {
    let digits = multiply_{{T}}(product.digits, scaled_by(factor, -exponent_of(factor)));
    let exponent = product.exponent + exponent_of(factor) + exponent_of(digits);
    return Product(scaled_by(digits, -exponent_of(digits)), exponent);
}

{% if lanes > 1 %}
// The `lanes` threads of a matrix each multiply a share of its pivots.
var<workgroup> shares: array<{{T}}, {{threads}}>;
var<workgroup> exponents: array<i32, {{threads}}>;
{% endif %}

fn run(group: u32, thread: u32) {
    let matrix = group * {{threads // lanes}}u + thread / {{lanes}}u;
    let lane = thread % {{lanes}}u;
    var product = Product(one_{{T}}(), 0);
    for (var k = lane; k < select(0u, p.order, matrix < p.batch); k += {{lanes}}u) {
        product = times(product, pivots_load(matrix * p.order + k));
    }
{% if lanes > 1 %}
    shares[thread] = product.digits;
    exponents[thread] = product.exponent;
    workgroupBarrier();
    for (var k = 1u; k < select(0u, {{lanes}}u, lane == 0u); k++) {
        product = times(product, shares[thread + k]);
        product.exponent += exponents[thread + k];
    }
{% endif %}
    if matrix >= p.batch || lane > 0u { return; }
    let exponent = product.exponent;
    var digits = product.digits;
    digits = where_{{T}}(iszero_{{T}}(digits), {{T}}(), digits);
{% if logarithmic %}
    // A determinant near 1 keeps its exponent, which would otherwise cancel against the log.
    let kept = clamp(exponent, -64, 64);
    let rest = {{R}}(exponent - kept) * 0.69314718055994530942;
    out_store(matrix, sign_{{T}}(digits));
    logarithm_store(matrix, log_{{R}}(abs_{{T}}(scaled_by(digits, kept))) + rest);
{% else %}
    out_store(matrix, scaled_by(digits, exponent));
{% endif %}
}
