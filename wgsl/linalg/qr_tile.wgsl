// What the two QR kernels share. A team of `lanes` x `p.team_width` threads keeps a tile in
// registers: register k of a lane is row k * lanes + lane.
//
// A reflector is I - tau v v^H. Its v is a run of quads, the cells: cell q * lanes + lane holds
// the entries that meet registers 4q to 4q + 3 of that lane.
{% set is_complex = T.startswith("complex") %}

struct Seat {
    // The team's number in the grid, and its first thread.
    team: u32,
    base: u32,
    // The thread's number in the team.
    member: u32,
    lane: u32,
    column: u32,
    // A thread without a team only takes part in the barriers. It reads what the first team reads.
    working: bool,
}

fn take_seat(group: u32, thread: u32) -> Seat {
    let size = {{lanes}}u * p.team_width;
    let local = thread / size;
    let member = thread - local * size;
    let team = group * p.teams_per_group + local;
    let working = local < p.teams_per_group && team < p.teams;
    return Seat(team, select(0u, local * size, working), member, member / p.team_width, member % p.team_width, working);
}

// Above the leaves of the tree, a level's rows are blocks of 2^block_bits that lie `gap` apart.
fn row_start(row: u32) -> u32 {
    let block = row >> p.block_bits;
    return (block * p.gap + row - (block << p.block_bits)) * p.pitch;
}

// The library's conj works on the bits, and so would not fold into a multiply-add.
fn conjugate(x: {{T}}) -> {{T}} { return {{T ~ "(x.x, -x.y)" if is_complex else "x"}}; }

fn times(a: {{T}}, b: {{T}}) -> {{T}} {
    return {{T ~ "(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)" if is_complex else "a * b"}};
}
