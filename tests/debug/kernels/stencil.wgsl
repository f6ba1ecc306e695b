// run: --groups 4 x=x.npy y=zeros:256
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
var<workgroup> tile: array<f32, 66>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(global_invocation_id) id: vec3u) {
    let last = arrayLength(&x) - 1;
    tile[lid + 1] = x[id.x];
    if lid == 0 {
        tile[0] = x[max(id.x, 1) - 1];
    }
    if lid == 63 {
        tile[lid + 2] = x[min(id.x + 1, last)];
    }
    workgroupBarrier();
    let sides = tile[lid] + tile[lid + 2];
    y[id.x] = sides - 2 * tile[lid + 1];
}
