// Moves matrices of order n, one for each thread, from `a` and to `out` through workgroup memory.
// Threads that moved their own would use only part of every sector at a time.
{% set area = n * n %}
{% set lanes = 4 if wide else 1 %}
{% set cells = area // lanes %}
{% set padding = 1 - cells % 2 %}

// A second alias of a quad's array would have naga define its constructor twice in HLSL.
alias Matrix = {{T ~ "x4" if area == 4 and T != R else "array<%s, %d>" % (T, area)}};

// An odd pitch spreads the same cell of neighbouring matrices over the memory banks.
var<workgroup> staged: array<{{T}}{{"x4" if lanes == 4}}, {{(cells + padding) * threads}}>;

fn cell_of(cell: u32) -> u32 { return cell + cell / {{cells}}u * {{padding}}u; }

// A thread past the last matrix takes that matrix again.
fn take_matrix(group: u32, thread: u32, matrices: u32) -> Matrix {
    let first = group * {{threads}}u;
    let last = min({{threads}}u, matrices - first) - 1u;
{% for turn in range(cells) %}
    let cell{{turn}} = a_load{{4 if lanes == 4}}(first * {{area}}u + {{lanes}}u * min(thread + {{turn * threads}}u, last * {{cells}}u + {{cells - 1}}u));
{% endfor %}
{% for turn in range(cells) %}
    staged[cell_of(thread + {{turn * threads}}u)] = cell{{turn}};
{% endfor %}
    workgroupBarrier();
{% for cell in range(cells) %}
    let own{{cell}} = staged[min(thread, last) * {{cells + padding}}u + {{cell}}u];
{% endfor %}
    workgroupBarrier();
    return Matrix({% for at in range(area) %}own{{at // lanes}}{{"[%d]" % (at % 4) if lanes == 4}}, {% endfor %});
}

fn give_matrix(group: u32, thread: u32, matrices: u32, matrix: Matrix) {
{% for cell in range(cells) %}
    staged[thread * {{cells + padding}}u + {{cell}}u] = {{T}}{{"x4" if lanes == 4}}({% for lane in range(lanes) %}matrix[{{lanes * cell + lane}}], {% endfor %});
{% endfor %}
    workgroupBarrier();
    for (var turn = 0u; turn < {{cells}}u; turn++) {
        let cell = turn * {{threads}}u + thread;
        let at = group * {{area * threads}}u + {{lanes}}u * cell;
        if at < matrices * {{area}}u { out_store{{4 if lanes == 4}}(at, staged[cell_of(cell)]); }
    }
}
