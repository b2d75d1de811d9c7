// What some keys of up to two words have in common: their range, and the bits in which any differ.
struct Survey { least: vec2u, greatest: vec2u, differing: vec2u }
var<workgroup> surveys: array<Survey, {{threads}}>;

fn is_below(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn survey_of(key: vec2u) -> Survey { return Survey(key, key, vec2u()); }

fn merged(a: Survey, b: Survey) -> Survey {
    return Survey(
        select(a.least, b.least, is_below(b.least, a.least)),
        select(a.greatest, b.greatest, is_below(a.greatest, b.greatest)),
        a.differing | b.differing | (a.least ^ b.least),
    );
}

// That of the whole workgroup, in its first thread.
fn survey_of_all(thread: u32, own: Survey) -> Survey {
    var total = own;
    for (var gap = {{threads // 2}}u; gap > 0u; gap /= 2u) {
        if thread >= gap && thread < 2u * gap { surveys[thread] = total; }
        workgroupBarrier();
        if thread < gap { total = merged(total, surveys[thread + gap]); }
    }
    return total;
}
