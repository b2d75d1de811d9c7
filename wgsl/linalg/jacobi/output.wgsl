// Writes the results of a diagonalised matrix in order, or NaN if the matrix was not finite.

// The eigenvalue or singular value that a diagonal entry stands for.
fn value_of(diagonal: {{T}}) -> {{R}} { return {{"real" if hermitian else "abs"}}_{{T}}(diagonal); }

// What turns a singular value back into its diagonal entry.
fn phase_of(diagonal: {{T}}) -> {{T}} {
    return where_{{T}}(iszero_{{T}}(diagonal), one_{{T}}(), sign_{{T}}(diagonal));
}

// Eigenvalues ascend and singular values descend. Equal ones keep their order.
fn precedes(a: {{R}}, a_index: u32, b: {{R}}, b_index: u32) -> bool {
    let first = rank_{{R}}(a);
    let second = rank_{{R}}(b);
    return (first {{"<" if hermitian else ">"}} second) | ((first == second) & (a_index < b_index));
}

fn store_value(matrix: u32, level: u32, place: u32, value: {{R}}) {
    let restored = scalbn_{{R}}(value, i32(level) - LEVEL_OF_ONE);
    values_store(matrix * p.n + place, where_{{R}}(level < LEVEL_OF_INFINITY, restored, nan_{{R}}()));
}

{% for name in ["u", "vh"][:sides] %}
// From an entry of the adjoint of the vectors. Eigenvectors are `u`.
fn store_{{name}}(matrix: u32, level: u32, place: u32, index: u32, x: {{T}}) {
    let value = where_{{T}}(level < LEVEL_OF_INFINITY, x, from_real(nan_{{R}}()));
{% if name == "u" %}
    u_store((matrix * p.n + index) * p.n + place, conjugate(value));
{% else %}
    vh_store((matrix * p.n + place) * p.n + index, value);
{% endif %}
}
{% endfor %}
