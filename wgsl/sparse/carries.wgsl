// Joins the pieces of long rows. A workgroup takes `p.lanes` columns of a block of tiles, and scans
// their tails. Only one row can begin before the block: all its threads share that row's earlier tails.
{% include "sparse/pieces.wgsl" %}

var<workgroup> cells: array<Held, {{2 * threads}}>;

// The first tile with a piece of the row in which this one starts.
fn origin_of(tile: u32) -> u32 {
    let row = row_at(tile);
    let start = start_of(row);
    return select(tile, (start + row) / p.tile, row < p.rows && start < entry_at(tile));
}

fn run(group: u32, thread: u32) {
    let block = {{threads}}u / p.lanes;
    let first = group / p.slabs * block;
    let place = thread / p.lanes;
    let tile = min(first + place, p.tiles);
    let wanted = group % p.slabs * p.lanes + thread % p.lanes;
    let column = min(wanted, p.width - 1u);
    let origin = origin_of(tile);

    let earliest = origin_of(first);
    let ends_here = row_at(min(first + block, p.tiles)) > row_at(first);
    let count = select(0u, first - earliest - 1u, ends_here && earliest < first);
    var earlier = zero_{{T}}();
    for (var i = place; i < count; i += block) {
        let tail = pieces_load(tail_of(earliest + i) + column);
        earlier = where_{{T}}(i == place, tail, combine(earlier, tail));
    }
    var total = zero_{{T}}();
    if origin < tile { total = pieces_load(tail_of(tile - 1u) + column); }

    for (var gap = 1u; gap < block; gap *= 2u) {
        cells[thread] = held(total);
        cells[{{threads}}u + thread] = held(earlier);
        workgroupBarrier();
        if place >= gap && origin + gap < tile {
            total = combine(value_of(cells[thread - gap * p.lanes]), total);
        }
        if place % (2u * gap) == 0u && place + gap < count {
            earlier = combine(earlier, value_of(cells[{{threads}}u + thread + gap * p.lanes]));
        }
        workgroupBarrier();
    }
    cells[thread] = held(earlier);
    workgroupBarrier();

    let row = row_at(tile);
    if origin < tile && wanted < p.width && row_at(min(tile + 1u, p.tiles)) > row {
        if origin + 1u < first { total = combine(value_of(cells[thread % p.lanes]), total); }
        total = combine(total, pieces_load(head_of(tile) + column));
        out_store(row * p.out_strides0 + column * p.out_strides1, total);
    }
}
