// One step of heat diffusion with a five-point stencil. Past an edge lies the edge's own value.
struct Params { width: i32, height: i32, rate: f32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> before: array<f32>;
@group(0) @binding(2) var<storage, read_write> after: array<f32>;

fn heat(x: i32, y: i32) -> f32 {
    return before[clamp(y, 0, params.height - 1) * params.width + clamp(x, 0, params.width - 1)];
}

@compute @workgroup_size(16, 16)
fn diffuse(@builtin(global_invocation_id) id: vec3u) {
    let x = i32(id.x);
    let y = i32(id.y);
    if x >= params.width || y >= params.height {
        return;
    }
    let centre = heat(x, y);
    let around = heat(x - 1, y) + heat(x + 1, y) + heat(x, y - 1) + heat(x, y + 1);
    after[y * params.width + x] = centre + params.rate * (around - 4.0 * centre);
}
