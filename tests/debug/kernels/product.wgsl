// run: --groups 2,2 a=x.npy b=x.npy c=unset:256
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
const N = 16u;
var<workgroup> left: array<array<f32, 8>, 8>;
var<workgroup> right: array<array<f32, 8>, 8>;

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) lid: vec3u, @builtin(global_invocation_id) id: vec3u) {
    var total = 0.0;
    for (var start = 0u; start < N; start += 8) {
        left[lid.y][lid.x] = a[id.y * N + start + lid.x];
        right[lid.y][lid.x] = b[(start + lid.y) * N + id.x];
        workgroupBarrier(); // loaded
        for (var k = 0u; k < 8; k++) {
            total += left[lid.y][k] * right[k][lid.x];
        }
        workgroupBarrier(); // used
    }
    c[id.y * N + id.x] = total;
}
