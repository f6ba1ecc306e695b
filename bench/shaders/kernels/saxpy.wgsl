// y = a * x + y. The grid has rows, because WebGPU allows only 65,535 workgroups along an axis.
struct Params { a: f32, count: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn saxpy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let i = id.y * groups.x * 256u + id.x;
    if i >= params.count {
        return;
    }
    y[i] = params.a * x[i] + y[i];
}
