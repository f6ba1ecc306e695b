// run: --threads 250 x=x.npy y=unset:250
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&y) {
        return;
    }
    let value = sqrt(x[id.x]) + pow(x[id.x] + 1, 2.5);
    y[id.x] = value / (x[id.x] + 1);
}
