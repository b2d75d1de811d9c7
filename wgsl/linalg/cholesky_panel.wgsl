// Up to `width` rows of the upper Cholesky factor, from those rows of `a`. A thread holds a column.
// The first `width` of a team's `p.lanes` threads hold the diagonal block, which every team factors
// for itself, and the others hold that team's share of the columns to the right.
//
// Each step rotates the registers by one, so that the pivot row is always the first and the loop
// needs no unrolling. Rows are divided by their roots afterwards, so that no step waits for a
// division.
// Nothing below the diagonal is read, and what is written there is arbitrary.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}

// The pivot row from the diagonal on. Steps alternate between two halves, to need one barrier.
var<workgroup> pivot_rows: array<{{T}}, {{2 * threads}}>;
// Each row's root and its inverse.
var<workgroup> roots: array<vec2<{{R}}>, {{threads}}>;

fn over_root(x: {{T}}, root: vec2<{{R}}>) -> {{T}} {
    let rough = opaque_{{T}}(x * root.y);
    return fma(fma(-rough, {{T}}(root.x), x), {{T}}(root.y), rough);
}

fn run(group: u32, thread: u32) {
    let team = thread / p.lanes;
    let lane = thread % p.lanes;
    let item = group * ({{threads}}u / p.lanes) + team;
    let matrix = item / p.shares;
    let share = item % p.shares;
    let leads = lane < {{width}}u;
    let column = lane + select(share * (p.lanes - {{width}}u), 0u, leads);

    // Places past an edge or below the diagonal repeat the last, and affect no other.
    let start = min(matrix, p.batch - 1u) * p.a_batch + min(column, p.columns - 1u) * p.a_column;
    let last = min(column, p.rows - 1u);
{% for r in range(width) %}
    var m{{r}} = a_load(start + min({{r}}u, last) * p.a_row);
{% endfor %}

    var own_pivot = one_{{R}}();
    for (var step = 0u; step < p.rows; step++) {
        let base = (2u * team + step % 2u) * {{width}}u;
        // Zeros leave the finished rows unchanged, which have rotated to the end.
        if leads { pivot_rows[base + (lane - step) % {{width}}u] = where_{{T}}(lane < step, {{T}}(), m0); }
        workgroupBarrier();

        let pivot = real_{{T}}(pivot_rows[base]);
        let quotient = divide_by(m0, prepare_divisor({{T}}_from_{{R}}(pivot)));
        let multiplier = where_{{T}}(column > step, quotient, {{T}}());
        own_pivot = where_{{R}}(column == step, pivot, own_pivot);
        let finished = m0;
{% for r in range(1, width) %}
        m{{r - 1}} = mad_{{T}}(conj_{{T}}(pivot_rows[base + {{r}}u]), -multiplier, m{{r}});
{% endfor %}
        m{{width - 1}} = finished;
    }

    let skipped = {{width}}u - p.rows;
    let root = sqrt_{{R}}(own_pivot);
    if leads {
        let finite = where_{{R}}(isinf_{{R}}(root), 0.0, root);
        roots[team * {{width}}u + (lane + skipped) % {{width}}u] = vec2(finite, 1.0 / root);
    }
    workgroupBarrier();

    if matrix >= p.batch || column >= p.columns || (leads && share > 0u) { return; }
    let out_start = matrix * p.out_batch + column;
{% for r in range(width) %}
    if {{r}}u >= skipped { out_store(out_start + ({{r}}u - skipped) * p.out_row, over_root(m{{r}}, roots[team * {{width}}u + {{r}}u])); }
{% endfor %}
    if leads {
        out_store(out_start + column * p.out_row, {{T}}_from_{{R}}(root));
        if prepare_divisor({{T}}_from_{{R}}(own_pivot)).vanishes | less_{{R}}(own_pivot, 0.0) { report_failure(matrix); }
    }
}
