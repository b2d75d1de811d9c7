// Reads the p.n x p.n matrices of `a`, padded with zeros. A Hermitian one is its lower triangle.

fn entry(matrix: u32, row: u32, column: u32) -> {{T}} {
    if max(row, column) >= p.n { return {{T}}(); }
{% if hermitian %}
    let x = a_load(matrix * p.a_batch + max(row, column) * p.a_row + min(row, column) * p.a_column);
    if row == column { return from_real(real_{{T}}(x)); }
    return where_{{T}}(row < column, conj_{{T}}(x), x);
{% else %}
    return a_load(matrix * p.a_batch + row * p.a_row + column * p.a_column);
{% endif %}
}

fn level_of(x: {{T}}) -> u32 {
    return u32({{"exponent" if T == R else "larger_exponent"}}_{{R}}(x) + LEVEL_OF_ONE);
}

// A matrix that is not finite is worked on as zeros, so that it converges at once.
fn scaled(x: {{T}}, level: u32) -> {{T}} {
    let shifted = shift_exponent{{"" if T == R else "s"}}_{{R}}(x, LEVEL_OF_ONE - i32(level));
    return where_{{T}}(level < LEVEL_OF_INFINITY, shifted, {{T}}());
}
