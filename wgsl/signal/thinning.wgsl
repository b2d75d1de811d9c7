// One round of removing the peaks that are near a higher one that stays. A peak is decided once
// its higher neighbours are. That has one answer, so the order of the threads changes only how
// many rounds it takes.
const UNDECIDED = 0u;
const KEPT = 1u;
const REMOVED = 2u;

var<private> steps: u32;

fn verdict(peak: u32) -> u32 {
    let position = positions_load(peak);
    let height = heights_load(peak);
    var found = KEPT;
    var is_near = true;
    for (var gap = 1u; is_near && found == KEPT; gap++) {
        is_near = false;
{% for other, apart, test in [
    ("peak - gap", "position - positions_load(other)", "greater"),
    ("peak + gap", "positions_load(other) - position", "greater_equal"),
] %}
        if {{other}} < p.peaks {
            let other = {{other}};
            if u32({{apart}}) < p.distance {
                is_near = true;
                if {{test}}_{{T}}(heights_load(other), height) {
                    let state = states_load(other);
                    if state == KEPT { found = REMOVED; }
                    if state == UNDECIDED && found == KEPT { found = UNDECIDED; }
                }
            }
        }
{% endfor %}
        steps++;
    }
    return found;
}

// A thread goes on to the neighbours that it can now decide, since down a slope each waits for the last.
fn run(group: u32, thread: u32) {
    let own = group * {{threads}}u + thread;
    if own >= p.peaks { return; }
    var peak = own;
    var step = 1u;
    var turns = 0u;
    while turns < 2u && steps < {{budget}}u {
        var found = UNDECIDED;
        if peak < p.peaks {
            if states_load(peak) == UNDECIDED { found = verdict(peak); }
        }
        if found != UNDECIDED {
            states_store(peak, found);
        } else {
            turns += select(1u, 2u, peak == own);
            peak = own;
            step = 0xffffffffu;
        }
        peak += step;
    }
}
