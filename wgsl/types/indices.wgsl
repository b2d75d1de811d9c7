// Which element of an axis appears at an index that may lie outside it, in each mode of `pad`.
// Signed `%` is wrong for negative operands on NVIDIA, so only magnitudes are divided.
fn edge_padded_int32(index: i32, extent: i32) -> i32 { return clamp(index, 0, extent - 1); }

fn wrap_padded_int32(index: i32, extent: i32) -> i32 {
    let phase = i32(u32(max(index, ~index)) % u32(extent));
    return select(phase, extent - 1 - phase, index < 0);
}

fn reflect_padded_int32(index: i32, extent: i32) -> i32 {
    let period = max(2u * u32(extent - 1), 1u);
    let phase = u32(abs(index)) % period;
    return i32(min(phase, period - phase));
}

fn symmetric_padded_int32(index: i32, extent: i32) -> i32 {
    let period = 2u * u32(extent);
    let phase = u32(max(index, ~index)) % period;
    return i32(min(phase, period - 1u - phase));
}
