// c = a * b, in tiles of 16 by 16 that are staged in workgroup memory.
const TILE = 16u;

struct Shape { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

var<workgroup> tile_a: array<array<f32, TILE>, TILE>;
var<workgroup> tile_b: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn multiply(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let row = id.y;
    let column = id.x;
    var sum = 0.0;
    for (var start = 0u; start < shape.k; start += TILE) {
        if row < shape.m && start + local.x < shape.k {
            tile_a[local.y][local.x] = a[row * shape.k + start + local.x];
        } else {
            tile_a[local.y][local.x] = 0.0;
        }
        if column < shape.n && start + local.y < shape.k {
            tile_b[local.y][local.x] = b[(start + local.y) * shape.n + column];
        } else {
            tile_b[local.y][local.x] = 0.0;
        }
        workgroupBarrier();
        for (var i = 0u; i < TILE; i++) {
            sum += tile_a[local.y][i] * tile_b[i][local.x];
        }
        workgroupBarrier();
    }
    if row < shape.m && column < shape.n {
        c[row * shape.n + column] = sum;
    }
}
