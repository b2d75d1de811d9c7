// A thread draws `items` elements of a workgroup's block, in whole quads.
fn element_of(block: u32, thread: u32, item: u32) -> u32 {
    return block * {{items * threads}}u + 4u * (item / 4u * {{threads}}u + thread) + item % 4u;
}
