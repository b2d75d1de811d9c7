// Chooses the digits of a radix sort from the surveys of its blocks, in one workgroup. The plan has:
// - a base of two words;
// - whether the `p.passes` passes over all digits run, and whether the `p.leading` passes do;
// - the shift of each pass of both kinds, or all ones for one that is skipped.
// Passes are skipped in pairs after the first, so that the others find their input where it was.
{% include "order/survey.wgsl" %}

fn stored_survey(block: u32) -> Survey {
    return Survey({% for n in range(3) %}vec2u(found_load(6u * block + {{2 * n}}u), found_load(6u * block + {{2 * n + 1}}u)), {% endfor %});
}

fn run(group: u32, thread: u32) {
    var own = stored_survey(0u);
    for (var block = thread; block < p.blocks; block += {{threads}}u) { own = merged(own, stored_survey(block)); }
    let total = survey_of_all(thread, own);
    if thread != 0u { return; }

    // The lowest bytes are counted already, so the base leaves them as they are.
    let base = vec2u(total.least.x & ~255u, total.least.y);
    let span = total.greatest - base - vec2u(0u, u32(total.greatest.x < base.x));
    // The later passes must cover the bits from `low` up to `top`.
    let top = select(firstLeadingBit(span.x | 256u) + 1u, firstLeadingBit(span.y | 1u) + 33u, span.y != 0u);
    let differing = vec2u(total.differing.x & ~255u, total.differing.y | 0x80000000u);
    let low = min(top - 1u, select(32u + firstTrailingBit(differing.y), firstTrailingBit(differing.x), differing.x != 0u));
    let needed = min(p.passes - 1u, (top - low + 7u) / 8u);
    let skipped = (p.passes - 1u - needed) & ~1u;
    // With a pass to spare, digits overlap. That is harmless, and one of equal digits would be slower.
    let later = p.passes - 1u - skipped;
    let step = min(8u, (top - low + later - 1u) / later);

    // Settling the ties costs about as much as a pass.
    let leads = p.leading > 0u && later > p.leading + 1u;

    plan_store(0u, base.x);
    plan_store(1u, base.y);
    plan_store(2u, u32(!leads));
    plan_store(3u, u32(leads));
    plan_store(4u, 0u);
    for (var turn = 1u; turn < p.passes; turn++) {
        plan_store(4u + turn, select(min(low + step * (turn - 1u - skipped), top - 1u), ~0u, turn <= skipped));
    }
    for (var turn = 0u; turn < p.leading; turn++) { plan_store(4u + p.passes + turn, top - 8u * (p.leading - turn)); }
}
