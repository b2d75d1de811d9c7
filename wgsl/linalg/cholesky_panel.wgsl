// Up to `width` rows of the upper Cholesky factor, from those rows of `a`. A thread holds a column.
// The first `width` of a slot's `p.lanes` threads hold the diagonal block, which every slot factors
// for itself, and the others hold that slot's share of the columns to the right.
//
// Each step rotates the registers by one, so that the pivot row is always the first and the loop
// needs no unrolling. Nothing below the diagonal is read, and what is written there is arbitrary.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}

// The pivot row from the diagonal on. Steps alternate between two halves, to need one barrier.
var<workgroup> pivot_rows: array<{{T}}, {{2 * threads}}>;

fn run(group: u32, thread: u32) {
    let slot = thread / p.lanes;
    let lane = thread % p.lanes;
    let item = group * ({{threads}}u / p.lanes) + slot;
    let page = item / p.shares;
    let share = item % p.shares;
    let leads = lane < {{width}}u;
    let column = lane + select(share * (p.lanes - {{width}}u), 0u, leads);
    let inside = page < p.pages && column < p.columns;
    let stores = inside && (share == 0u || !leads);

    let count = select(0u, min(p.rows, column + 1u), inside);
{% for r in range(width) %}
    var m{{r}} = {{T}}();
    if {{r}}u < count { m{{r}} = a_load(page * p.a_page + {{r}}u * p.a_row + column * p.a_column); }
{% endfor %}

    for (var step = 0u; step < p.rows; step++) {
        let base = (2u * slot + step % 2u) * {{width}}u;
        if leads { pivot_rows[base + (lane - step) % {{width}}u] = m0; }
        workgroupBarrier();

        let pivot = real_{{T}}(pivot_rows[base]);
        let divisor = prepare_divisor({{T}}_from_{{R}}(pivot));
        let multiplier = divide_by(m0, divisor);
        let root = sqrt_{{R}}(pivot);
        if stores {
            let entry = divide_by(m0, prepare_divisor({{T}}_from_{{R}}(root)));
            let at = page * p.out_page + step * p.out_row + column;
            out_store(at, where_{{T}}(column == step, {{T}}_from_{{R}}(root), entry));
            if column == 0u && (divisor.vanishes | less_{{R}}(pivot, 0.0)) { report_failure(page); }
        }
{% for r in range(1, width) %}
        m{{r - 1}} = mad_{{T}}(conj_{{T}}(pivot_rows[base + {{r}}u]), -multiplier, m{{r}});
{% endfor %}
    }
}
