// Fills an array with numbers that are uniform in (0, 1).
//
//   weft run random.wgsl --threads 1000 values=zeros:1000 seed=1 --save values=u.npy

@group(0) @binding(0) var<uniform> seed: u32;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;

fn scramble(value: u32) -> u32 {
    var bits = value;
    for (var turn = 0; turn < 3; turn++) {
        bits = (bits ^ (bits >> 16u)) * 0x9e3779b1u;
    }
    return bits;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < arrayLength(&values)) {
        let bits = scramble(id.x + scramble(seed)) >> 9u;
        values[id.x] = (f32(bits) + 0.5) / f32(1u << 23u);
    }
}
