// run: --groups 2 x=x.npy sums=zeros:256
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;
var<workgroup> row: array<f32, 128>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(global_invocation_id) id: vec3u) {
    row[lid] = x[id.x];
    for (var reach = 1u; reach < 128; reach *= 2) {
        workgroupBarrier(); // written
        var earlier = 0.0;
        if lid >= reach {
            earlier = row[lid - reach];
        }
        workgroupBarrier(); // read
        row[lid] += earlier;
    }
    sums[id.x] = row[lid];
}
