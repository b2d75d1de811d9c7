// The product of each matrix's pivots, or with `logarithmic` its sign and the log of its magnitude.
// The exponent is carried apart, so that only the result itself can overflow or underflow.

fn scaled_by(x: {{T}}, n: i32) -> {{T}} {
    return {{"scalbn_%s(x, n)" % R if T == R else "%s(scalbn_%s(x.x, n), scalbn_%s(x.y, n))" % (T, R, R)}};
}
fn exponent_of(x: {{T}}) -> i32 { return {{"larger_" if T != R}}exponent_{{R}}(x); }

fn run(group: u32, thread: u32) {
    let matrix = group * {{threads}}u + thread;
    if matrix >= p.batch { return; }
    var digits = one_{{T}}();
    var exponent = 0;
    for (var k = 0u; k < p.order; k++) {
        let pivot = pivots_load(matrix * p.order + k);
        let product = multiply_{{T}}(digits, scaled_by(pivot, -exponent_of(pivot)));
        digits = scaled_by(product, -exponent_of(product));
        exponent += exponent_of(pivot) + exponent_of(product);
    }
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
