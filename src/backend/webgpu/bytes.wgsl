// What WebGPU has no command for. wgpu compiles this text itself, so it is standard WGSL.
// Each invocation owns one word of those that the bytes [start, start + size) touch.

struct Job {
    start: u32,
    size: u32,
    operand: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<storage> source: array<u32>;

fn covers(byte: u32) -> bool {
    return byte - job.start < job.size;
}

// Repeats the word `operand`.
@compute @workgroup_size(256)
fn fill(@builtin(global_invocation_id) id: vec3u) {
    let index = job.start / 4 + id.x;
    var mask = 0u;
    for (var lane = 0u; lane < 4; lane++) {
        mask |= select(0u, 0xffu << (8 * lane), covers(4 * index + lane));
    }
    if mask == 0xffffffffu {
        destination[index] = job.operand;
    } else if mask != 0 {
        destination[index] = (destination[index] & ~mask) | (job.operand & mask);
    }
}

// Copies the bytes of `source` that start at `operand`.
@compute @workgroup_size(256)
fn splice(@builtin(global_invocation_id) id: vec3u) {
    let index = job.start / 4 + id.x;
    if 4 * index >= job.start + job.size {
        return;
    }
    var word = destination[index];
    for (var lane = 0u; lane < 4; lane++) {
        if covers(4 * index + lane) {
            let at = job.operand + 4 * index + lane - job.start;
            word = insertBits(word, source[at / 4] >> (at % 4 * 8), 8 * lane, 8);
        }
    }
    destination[index] = word;
}
