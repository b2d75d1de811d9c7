// The last dispatch of a submission, which runs only if the others were not cut short.

@group(0) @binding(0) var<storage, read_write> finished: array<u32>;

@compute @workgroup_size(1)
fn main() {
    finished[0] += 1u;
}
