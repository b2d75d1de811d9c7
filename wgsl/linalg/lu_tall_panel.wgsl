// What lu_panel.wgsl does, for up to four columns that are too tall for the registers. A workgroup
// takes a matrix. Each row in storage is touched by one thread alone, so exchanges go through
// workgroup memory.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}
{% set auctions = 4 %}
{% include "linalg/pivoting.wgsl" %}

// The row that each step exchanged with its own.
var<workgroup> partners: array<u32, 4>;
// The pivot's row, and the top row that it changes places with.
var<workgroup> traded: array<{{T}}x4, 2>;

fn load_row(at: u32) -> {{T}}x4 {
    return {{T}}x4({% for c in range(4) %}a_load(at + min({{c}}u, p.columns - 1u) * p.a_column), {% endfor %});
}

fn store_row(at: u32, values: {{T}}x4) {
{% for c in range(4) %}
    if {{c}}u < p.columns { a_store(at + {{c}}u * p.a_column, values[{{c}}]); }
{% endfor %}
}

fn exchanged(row: u32, step: u32) -> u32 {
    return select(select(row, step, row == partners[step]), partners[step], row == step);
}

fn run(matrix: u32, lane: u32) {
    let start = matrix * p.a_batch;
    open_auctions(lane);
    // This thread's best pivot for the coming step.
    var best = vec3u();
    var best_row = 0u;
    for (var row = lane; row < p.height; row += {{threads}}u) {
        let own = merit(a_load(start + row), row);
        if beats(own, best) { best = own; best_row = row; }
    }
    workgroupBarrier();

    // Steps past the last column bid too: FXC refuses these barriers under a condition.
{% for step in range(4) %}
    {
        let wins = wins_auction({{step}}u, best, lane);
        if wins {
            partners[{{step}}] = best_row;
            traded[0] = load_row(start + best_row);
        }
        if lane == {{step}}u { traded[1] = load_row(start + {{step}}u); }
        workgroupBarrier();

        if {{step}}u < p.columns {
            let u = traded[0];
            let divisor = prepare_divisor(u[{{step}}]);
            if wins { store_row(start + best_row, traded[1]); }
            if lane == {{step}}u {
                store_row(start + {{step}}u, u);
{% if lapack %}
                pivots_store(matrix * p.order + {{step}}u, i32(p.first_row + partners[{{step}}]));
{% else %}
                let stayed = partners[{{step}}] == {{step}}u;
                pivots_store(matrix * p.order + {{step}}u, where_{{T}}(stayed, u[{{step}}], -u[{{step}}]));
{% endif %}
                if divisor.vanishes { report_failure(matrix); }
            }

            best = vec3u();
            for (var row = lane + select(0u, {{threads}}u, lane <= {{step}}u); row < p.height; row += {{threads}}u) {
                var values = load_row(start + row);
                values[{{step}}] = row_multiplier(values[{{step}}], divisor);
{% for c in range(step + 1, 4) %}
                values[{{c}}] = mad_{{T}}(-values[{{step}}], u[{{c}}], values[{{c}}]);
{% endfor %}
                store_row(start + row, values);
{% if step < 3 %}
                let own = merit(values[{{step + 1}}], row);
                if beats(own, best) { best = own; best_row = row; }
{% endif %}
            }
        }
    }
{% endfor %}

    if lane < p.columns {
        var source = lane;
        var destination = lane;
        for (var step = 0u; step < p.columns; step++) {
            source = exchanged(source, p.columns - 1u - step);
            destination = exchanged(destination, step);
        }
        moves_store(2u * (matrix * p.columns + lane), source);
        moves_store(2u * (matrix * p.columns + lane) + 1u, destination);
    }
}
