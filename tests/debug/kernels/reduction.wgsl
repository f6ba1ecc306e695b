// run: --groups 4 x=x.npy sums=zeros:4
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
var<workgroup> partial: array<f32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(workgroup_id) group: vec3u) {
    partial[lid] = x[group.x * 64 + lid];
    workgroupBarrier(); // filled
    for (var step = 32u; step > 0; step /= 2) {
        if lid < step {
            let other = partial[lid + step];
            partial[lid] += other;
        }
        workgroupBarrier(); // halved
    }
    if lid == 0 {
        sums[group.x] = partial[0];
    }
}
