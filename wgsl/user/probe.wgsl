// What a user's module needs in order to compile by itself.
var<private> hidden_zero: u32;

@compute @workgroup_size(1)
fn main() {}
