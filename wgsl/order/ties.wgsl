// Finishes the order of rows of `keys` that is known by their leading bits alone: `leading` has
// those, sorted, and `order` their indices. Each element ranks itself in its run, which must be short.
fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.size { return; }
    let origin = item - item % p.length;
    let own = leading_load(item);
    let index = order_load(item);
    var start = item;
    var end = item + 1u;
    while start > origin && leading_load(max(start, 1u) - 1u) == own { start--; }
    while end < origin + p.length && leading_load(min(end, p.size - 1u)) == own { end++; }
    var place = start;
    if end - start > 1u {
        let key = keys_load(origin + index);
        for (var other = start; other < end; other++) {
            let rival = keys_load(origin + order_load(other));
            place += u32(select(less_uint64(rival, key), !less_uint64(key, rival), other < item));
        }
    }
    out_store(place, int64_from_uint32(index));
}
