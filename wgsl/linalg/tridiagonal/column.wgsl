// One column of the reduction to tridiagonal form, in one pass over what is left of the matrix.
//
// The last step left its v and y = A v, and the update A -= v w^H + w v^H still to do. Every
// workgroup finds w and the updated row p.step for itself, so none waits for another. It then
// updates its own rows, and multiplies them by the next v as they go by.
{% include "linalg/reflector.wgsl" %}
{% set runs = rows // span %}
{% set fan = 16 if threads >= 256 else 8 %}
{% set wide = "4" if span > 1 else "" %}

// Neighbouring entries of a row or a vector. Only real ones come in fours.
alias Run = {{T}}{{"x4" if span > 1 else ""}};

// A line of sums for each run of the workgroup's rows, and one for the squares of the column.
var<workgroup> shares: array<Run, {{(runs + 1) * threads}}>;
var<workgroup> subtotals: array<Run, {{(runs + 1) * fan}}>;

{% if span > 1 %}
fn conjugate(x: Run) -> Run { return x; }
fn times(a: {{T}}, x: Run) -> Run { return a * x; }
fn plus_product(a: Run, b: Run, sum: {{T}}) -> {{T}} { return sum + dot(a, b); }
fn entry_of(x: Run, i: u32) -> {{T}} { return x[i]; }
fn rounded(x: Run) -> Run { return Run({% for i in range(4) %}opaque_{{T}}(x[{{i}}]), {% endfor %}); }
fn indices(first: u32) -> vec4u { return first + vec4u(0u, 1u, 2u, 3u); }
{% else %}
fn conjugate(x: Run) -> Run { return conj_{{T}}(x); }
fn times(a: {{T}}, x: Run) -> Run { return multiply_{{T}}(a, x); }
fn plus_product(a: Run, b: Run, sum: {{T}}) -> {{T}} { return mad_{{T}}(a, b, sum); }
fn entry_of(x: Run, i: u32) -> {{T}} { return x; }
fn rounded(x: Run) -> Run { return opaque_{{T}}(x); }
fn indices(first: u32) -> u32 { return first; }
{% endif %}

// The entries of a run that come after an index, and zeros for the others.
fn after(index: u32, first: u32, x: Run) -> Run {
    return select(Run(), x, indices(first) > {{"vec4u" if span > 1 else "u32"}}(index));
}

// Begins the sums of the first lines of `shares`, which `total` ends.
fn fold(thread: u32, lines: u32) {
    workgroupBarrier();
    for (var item = thread; item < lines * {{fan}}u; item += {{threads}}u) {
        let first = item / {{fan}}u * {{threads}}u + item % {{fan}}u;
        var sum = Run();
        for (var i = 0u; i < {{threads}}u; i += {{fan}}u) { sum += shares[first + i]; }
        subtotals[item] = sum;
    }
    workgroupBarrier();
}

fn total(line: u32) -> Run {
    var sum = Run();
    for (var i = 0u; i < {{fan}}u; i++) { sum += subtotals[line * {{fan}}u + i]; }
    return sum;
}

// The update that is still to do: where its vectors are, and w = tau y - overlap v.
struct Update { v_start: u32, y_start: u32, tau: {{T}}, overlap: {{R}} }
struct Factors { v: Run, w: Run }
struct Factor { v: {{T}}, w: {{T}} }

fn factors_at(update: Update, first: u32) -> Factors {
    let v = reflectors_load{{wide}}(update.v_start + first);
    let y = products_load{{wide}}(update.y_start + first);
    return Factors(v, rounded(rounded(times(update.tau, y)) - rounded(update.overlap * v)));
}

fn factor_of(factors: Factors, i: u32) -> Factor {
    return Factor(entry_of(factors.v, i), entry_of(factors.w, i));
}

fn factor_at(update: Update, index: u32) -> Factor {
    return factor_of(factors_at(update, index - index % {{span}}u), index % {{span}}u);
}

// Each product is rounded on its own, so that the matrix stays exactly Hermitian.
fn updated(entries: Run, row: Factor, columns: Factors) -> Run {
    let one = rounded(times(row.v, conjugate(columns.w)));
    let other = rounded(times(row.w, conjugate(columns.v)));
    return entries - rounded(one + other);
}

fn run(group: u32, thread: u32) {
    let matrix = group / p.strips;
    let top = (p.step / {{rows}}u + group % p.strips) * {{rows}}u;
    let origin = matrix * p.order * p.order;
    let pivot_row = origin + p.step * p.order;
    let head = min(p.step + 1u, p.n - 1u);
    // Whole cache lines. The columns before the head are dead, and count for nothing.
    let start = (p.step & ~31u) + thread * {{span}}u;
    var update = Update(
        matrix * p.reflectors_batch + p.step * p.order,
        (2u * matrix + p.step % 2u) * p.order,
        bands_load((3u * matrix + 2u) * p.order + p.step),
        0.0,
    );

    // The first threads will each finish a run of the rows. They read before any thread writes.
    let own = top + min(thread, {{runs - 1}}u) * {{span}}u;
    let heads = Run({% for i in range(span) %}work_load(origin + (own + {{i}}u) * p.order + head), {% endfor %});
    var overlap = {{T}}();
    for (var column = start; column < p.n; column += {{threads * span}}u) {
        let v = reflectors_load{{wide}}(update.v_start + column);
        overlap = plus_product(conjugate(v), products_load{{wide}}(update.y_start + column), overlap);
    }
    shares[thread] = Run(overlap);
    storageBarrier();
    fold(thread, 1u);
    let tau_squared = real_{{T}}(multiply_{{T}}(update.tau, conj_{{T}}(update.tau)));
    update.overlap = 0.5 * tau_squared * real_{{T}}(entry_of(total(0u), 0u));

    let pivot = factor_at(update, p.step);
{% for run in range(runs) %}
    let factors{{run}} = factors_at(update, top + {{run * span}}u);
{% endfor %}
{% for row in range(rows) %}
    var sum{{row}} = {{T}}();
{% endfor %}
    var squares = {{T}}();
    for (var column = start; column < p.n; column += {{threads * span}}u) {
        let at = origin + top * p.order + column;
{% for row in range(rows) %}
        let old{{row}} = work_load{{wide}}(at + {{row}}u * p.order);
{% endfor %}
        let columns = factors_at(update, column);
        let tail = after(head, column, conjugate(updated(work_load{{wide}}(pivot_row + column), pivot, columns)));
        squares = plus_product(conjugate(tail), tail, squares);
{% for row in range(rows) %}
        let new{{row}} = updated(old{{row}}, factor_of(factors{{row // span}}, {{row % span}}u), columns);
        if top + {{row}}u > p.step { work_store{{wide}}(at + {{row}}u * p.order, new{{row}}); }
        sum{{row}} = plus_product(new{{row}}, tail, sum{{row}});
{% endfor %}
    }
{% for run in range(runs) %}
    shares[{{run * threads}}u + thread] = Run({% for i in range(span) %}sum{{run * span + i}}, {% endfor %});
{% endfor %}
    shares[{{runs * threads}}u + thread] = Run(squares);

    let at_head = factor_at(update, head);
    let mine = factors_at(update, own);
    let column = conjugate(updated(work_load{{wide}}(pivot_row + own), pivot, mine));
    let head_column = conjugate(updated(conjugate(heads), at_head, mine));
    let around_head = head - head % {{span}}u;
    let leading = updated(work_load{{wide}}(pivot_row + around_head), pivot, factors_at(update, around_head));
    fold(thread, {{runs + 1}}u);
    if thread >= {{runs}}u { return; }

    let holds_pivot = own <= p.step && p.step < own + {{span}}u;
    let band = 3u * matrix * p.order + p.step;
    if holds_pivot { bands_store(band, entry_of(column, p.step - own)); }
    if head == p.step { return; }
    let alpha = conj_{{T}}(entry_of(leading, head % {{span}}u));
    let h = reflector_for(alpha, real_{{T}}(entry_of(total({{runs}}u), 0u)));
    let v = select(Run(one_{{T}}()), times(h.scale, column), indices(own) > {{"vec4u" if span > 1 else "u32"}}(head));
    let y = head_column + times(h.scale, total(thread));
    reflectors_store{{wide}}(update.v_start + p.order + own, after(p.step, own, v));
    products_store{{wide}}((2u * matrix + head % 2u) * p.order + own, after(p.step, own, y));
    if holds_pivot {
        bands_store(band + p.order + 1u, h.beta);
        bands_store(band + 2u * p.order + 1u, h.tau);
    }
}
