// Products of matrices whose elements are interleaved in memory. Each run of `lanes` threads takes
// the same tile of neighbouring matrices, so that every access is coalesced. The runs that follow
// take the other tiles of those matrices, and find their operands in the cache.
{% include "product/batch.wgsl" %}

fn run(group: u32, thread: u32) {
    let run_index = group * {{threads // lanes}}u + thread / {{lanes}}u;
    let matrix = run_index / p.tiles * {{lanes}}u + thread % {{lanes}}u;
    if matrix >= p.batch { return; }
    let tile = run_index % p.tiles;
    let top = tile / p.tiles_across * {{rows}}u;
    let left = tile % p.tiles_across * {{columns}}u;
    let starts = matrix_starts(matrix);

    // A tile that overhangs the matrix reads its last row or column again.
{% for i in range(rows) %}
    let row{{i}} = starts.x + min(top + {{i}}u, p.m - 1u) * p.a_row;
{% endfor %}
{% for j in range(columns) %}
    let column{{j}} = starts.y + min(left + {{j}}u, p.n - 1u) * p.b_column;
{% for i in range(rows) %}
    var total{{i}}_{{j}} = {{T}}();
{% endfor %}
{% endfor %}

    for (var k = 0u; k < p.k; k++) {
{% for j in range(columns) %}
        let b{{j}} = b_load(column{{j}} + k * p.b_row);
{% endfor %}
{% for i in range(rows) %}
        let a{{i}} = a_load(row{{i}} + k * p.a_column);
{% for j in range(columns) %}
        total{{i}}_{{j}} = mad_{{T}}(a{{i}}, b{{j}}, total{{i}}_{{j}});
{% endfor %}
{% endfor %}
    }

    let corner = starts.z + top * p.out_row + left * p.out_column;
{% for i in range(rows) %}
{% for j in range(columns) %}
    if top + {{i}}u < p.m && left + {{j}}u < p.n {
        out_store(corner + {{i}}u * p.out_row + {{j}}u * p.out_column, total{{i}}_{{j}});
    }
{% endfor %}
{% endfor %}
}
