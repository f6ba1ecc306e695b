// run: --groups 4 x=x.npy bins=zeros:16
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;
var<workgroup> counts: array<atomic<u32>, 16>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(global_invocation_id) id: vec3u) {
    let bin = u32(x[id.x]) % 16;
    atomicAdd(&counts[bin], 1);
    workgroupBarrier();
    if lid < 16 {
        let own = atomicLoad(&counts[lid]);
        atomicAdd(&bins[lid], own);
    }
}
