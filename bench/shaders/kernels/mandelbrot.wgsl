// For each pixel, the turns of z = z^2 + c until z escapes.
struct View { corner: vec2f, step: f32, size: u32, limit: u32 }

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read_write> turns: array<u32>;

@compute @workgroup_size(8, 8)
fn escape(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= view.size || id.y >= view.size {
        return;
    }
    let c = view.corner + vec2f(id.xy) * view.step;
    var z = vec2f(0.0);
    var turn = 0u;
    while turn < view.limit && dot(z, z) <= 4.0 {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        turn++;
    }
    turns[id.y * view.size + id.x] = turn;
}
