// run: --threads 64 x=x.npy y=unset:64
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

const STEPS = array(1.0, 2.0, 4.0);
const SIGNS = vec2f(1, -1);

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lid: u32) {
    let value = x[lid];
    let powers = vec3(1, value, value * value);
    let turn = mat2x2(0, value, -value, 0);
    let around = array(value - 1, value + 1);
    var total = powers[lid % 3];
    total += turn[lid & 1].x;
    total += around[lid / 32];
    total += STEPS[min(lid, 2)];
    total *= SIGNS[lid >> 5];
    let is_small = value != 0 && 1 / value > 0.5;
    let is_near = value < 9 || sqrt(value - 9) < 2;
    y[lid] = select(0, total, is_small != is_near);
}
