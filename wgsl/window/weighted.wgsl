// Adds a term to a sum. As in SciPy, a tiny weight is no part of the window, and so hides a NaN.
fn with_term(total: {{A}}, value: {{A}}, tap: u32) -> {{A}} {
    let weight = weights_load(tap);
    let sum = opaque_{{A}}({{"axpy" if A == "float64" else "mad"}}_{{A}}(value, weight, total));
    return where_{{A}}(magnitude_bits_{{A}}(weight) > magnitude_bits_{{A}}({{2.0 ** -52}}), sum, total);
}
