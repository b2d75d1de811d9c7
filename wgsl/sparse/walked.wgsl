// Folds the rows of a tile, for many columns. `p.lanes` neighbouring threads walk one tile, with
// `span` columns each. Slabs of columns come one after another, so that each may stay in the cache.
{% include "sparse/pieces.wgsl" %}
{# An index that varies would take the four out of their registers. #}
{% macro one_of(E, four) -%}
where_{{E}}((entry & 2u) == 0u,
    where_{{E}}((entry & 1u) == 0u, {{four}}[0], {{four}}[1]),
    where_{{E}}((entry & 1u) == 0u, {{four}}[2], {{four}}[3]))
{%- endmacro %}

fn run(group: u32, thread: u32) {
    let item = group % p.slab_groups * {{threads}}u + thread;
    let tile = item / p.lanes;
    let slab = group / p.slab_groups * p.lanes * {{span}}u;
    let column = slab + item % p.lanes{{" * 4u" if wide}};
    if tile >= p.tiles || column >= p.width { return; }
    let first = entry_at(tile);
    let end = entry_at(tile + 1u);
    let end_row = row_at(tile + 1u);
    var row = row_at(tile);
    var start = start_of(row);
    var stop = start_of(min(row + 1u, p.rows));
    var entry = clamp(start, first, end);
    let zero = opaque_{{T}}(zero_{{T}}());
{% for k in range(span) %}
    let column{{k}} = {{"column + %du" % k if wide else "column + %du * p.lanes" % k}};
    var total{{k}} = zero;
{% endfor %}
{% if by_quads %}
    // Each walk is in cache lines of its own, which may be gone by its next step. So it keeps four entries.
    var quad = 1u;
    var places = int32x4();
    var factors = {{A}}x4();
{% endif %}

    // One loop for entries and rows, so that neighbours with rows of other lengths do not wait.
    while row < min(end_row + 1u, p.rows) {
        let low = clamp(start, first, end);
        let high = clamp(stop, first, end);
        if entry < high {
{% if by_quads %}
            if quad != entry / 4u * 4u {
                quad = entry / 4u * 4u;
                places = indices_load4(quad);
                factors = data_load4(quad);
            }
            let place = u32({{one_of("int32", "places")}}) * p.x_strides0;
            let factor = {{T}}_from_{{A}}({{one_of(A, "factors")}});
{% elif A %}
            let place = u32(indices_load(entry)) * p.x_strides0;
            let factor = {{T}}_from_{{A}}(data_load(entry));
{% else %}
            let place = entry * p.x_strides0;
{% endif %}
{% if wide %}
            let four = x_load4(place + column);
{% endif %}
{% for k in range(span) %}
{% set load = "x_load(place + min(column%d, p.width - 1u) * p.x_strides1)" % k %}
            let element{{k}} = {{T}}_from_{{X}}({{"four[%d]" % k if wide else load}});
{% if A %}
            total{{k}} = combine(total{{k}}, multiply_{{T}}(factor, element{{k}}));
{% else %}
            total{{k}} = where_{{T}}(entry == low, element{{k}}, combine(total{{k}}, element{{k}}));
{% endif %}
{% endfor %}
            entry++;
        }
        if entry >= high {
            if row < end_row && start >= first {
{% if wide %}
                out_store4(row * p.width + column, {{T}}x4(total0, total1, total2, total3));
{% else %}
{% for k in range(span) %}
                if column{{k}} < p.width { out_store(row * p.width + column{{k}}, total{{k}}); }
{% endfor %}
{% endif %}
            }
{% if has_pieces %}
            else if low < high {
                let piece = select(head_of(tile), tail_of(tile), row == end_row);
{% for k in range(span) %}
                if column{{k}} < p.width { pieces_store(piece + column{{k}}, total{{k}}); }
{% endfor %}
            }
{% endif %}
            row++;
            start = stop;
            stop = start_of(min(row + 1u, p.rows));
{% for k in range(span) %}
            total{{k}} = zero;
{% endfor %}
        }
    }
}
