// LU with partial pivoting of a panel of up to `width` columns, held in the registers of `p.lanes`
// threads with `rows` rows each. Rows stay in their threads, and only their places are exchanged.
//
// Each step rotates the registers by one, so that the pivot column is always the first and the
// loop needs no unrolling. `pivots` gets U's diagonal, negated where rows were exchanged. `moves`
// gets, for each of the top places, the row that came to it and then the place its own row went to.
// With `lapack`, `pivots` gets the place that each step exchanged with, counted from `p.first_row`.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}
{% set auctions = teams * width %}
{% include "linalg/pivoting.wgsl" %}

var<workgroup> pivot_rows: array<{{T}}x4, {{teams * width // 4}}>;
var<workgroup> pivot_places: array<i32, {{teams}}>;

fn run(group: u32, thread: u32) {
    let team = thread / p.lanes;
    let lane = thread % p.lanes;
    let matrix = group * ({{threads}}u / p.lanes) + team;
    let start = min(matrix, p.batch - 1u) * p.a_batch;
    open_auctions(thread);

    // Places past an edge repeat the last, and affect no other.
{% for r in range(rows) %}
    let row{{r}} = lane + {{r}}u * p.lanes;
    var place{{r}} = select(-1, i32(row{{r}}), matrix < p.batch && row{{r}} < p.height);
{% for c in range(width) %}
    var m{{r}}_{{c}} = a_load(start + min(row{{r}}, p.height - 1u) + min({{c}}u, p.columns - 1u) * p.a_column);
{% endfor %}
{% endfor %}
    storageBarrier();
    workgroupBarrier();

    var own_pivot = {{T}}();
    var own_partner = 0;
    for (var step = 0u; step < p.columns; step++) {
        let top = i32(step);
        var best = vec3u();
        var chosen = 0u;
{% for r in range(rows) %}
        let merit{{r}} = select(vec3u(), merit(m{{r}}_0, u32(place{{r}})), place{{r}} >= top);
        if beats(merit{{r}}, best) { best = merit{{r}}; chosen = {{r}}u; }
{% endfor %}
        if wins_auction(team * {{width}}u + step, best, lane) {
            // The multipliers that have rotated in must not be updated.
            let live = {{width}}u - step;
{% for r in range(rows) %}
            if chosen == {{r}}u {
                pivot_places[team] = place{{r}};
{% for first in range(0, width, 4) %}
                pivot_rows[team * {{width // 4}}u + {{first // 4}}u] = {{T}}x4({% for c in range(first, first + 4) %}where_{{T}}({{c}}u < live, m{{r}}_{{c}}, {{T}}()), {% endfor %});
{% endfor %}
            }
{% endfor %}
        }
        workgroupBarrier();

        let vacated = pivot_places[team];
{% for quad in range(width // 4) %}
        let u{{quad}} = pivot_rows[team * {{width // 4}}u + {{quad}}u];
{% endfor %}
        let divisor = prepare_divisor(u0[0]);
        own_pivot = where_{{T}}(lane == step, where_{{T}}(vacated == top, u0[0], -u0[0]), own_pivot);
        own_partner = select(own_partner, vacated, lane == step);
{% for r in range(rows) %}
        {
            place{{r}} = select(select(place{{r}}, vacated, place{{r}} == top), top, place{{r}} == vacated);
            let below = place{{r}} > top;
            let multiplier = where_{{T}}(below, row_multiplier(m{{r}}_0, divisor), {{T}}());
            let finished = where_{{T}}(below, multiplier, m{{r}}_0);
{% for c in range(1, width) %}
            m{{r}}_{{c - 1}} = mad_{{T}}(-multiplier, u{{c // 4}}[{{c % 4}}], m{{r}}_{{c}});
{% endfor %}
            m{{r}}_{{width - 1}} = finished;
        }
{% endfor %}
    }

    if matrix >= p.batch { return; }
    if lane < p.columns {
        pivots_store(matrix * p.order + lane, {{"i32(p.first_row) + own_partner" if lapack else "own_pivot"}});
        if prepare_divisor(own_pivot).vanishes { report_failure(matrix); }
    }
    let skipped = {{width}}u - p.columns;
{% for r in range(rows) %}
    if row{{r}} < p.height {
        let place = u32(place{{r}});
{% for c in range(width) %}
        if {{c}}u >= skipped { a_store(start + place + ({{c}}u - skipped) * p.a_column, m{{r}}_{{c}}); }
{% endfor %}
        if place < p.columns { moves_store(2u * (matrix * p.columns + place), row{{r}}); }
        if row{{r}} < p.columns { moves_store(2u * (matrix * p.columns + row{{r}}) + 1u, place); }
    }
{% endfor %}
}
