// Runs a user's shader. Its grid is numbered as one line, which may be cut anywhere.
fn run(group: u32, thread: u32) {
    var id = vec3u(group, 0u, 0u);
    if p.grid1 * p.grid2 > 1u {
        let row = group / p.grid0;
        let plane = row / p.grid1;
        id = vec3u(group - row * p.grid0, row - plane * p.grid1, plane);
    }
    enter(id, vec3u(p.grid0, p.grid1, p.grid2), thread);
}
