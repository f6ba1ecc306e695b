// Counts the values that fall in each of BINS equal parts of a range. Each workgroup counts in
// workgroup memory first, so that few atomic adds reach the buffer.
//
//   weft run histogram.wgsl --groups 64 values=x.npy counts=zeros:16 range.low=-4 range.high=4

const BINS = 16u;
const THREADS = 256u;

struct Range {
    low: f32,
    high: f32,
}

@group(0) @binding(0) var<uniform> range: Range;
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>, BINS>;

var<workgroup> local_counts: array<atomic<u32>, BINS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u,
        @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) lane: u32) {
    let scale = f32(BINS) / (range.high - range.low);
    for (var i = id.x; i < arrayLength(&values); i += groups.x * THREADS) {
        let bin = floor((values[i] - range.low) * scale);
        if (bin >= 0.0 && bin < f32(BINS)) {
            atomicAdd(&local_counts[u32(bin)], 1u);
        }
    }
    workgroupBarrier();
    if (lane < BINS) {
        atomicAdd(&counts[lane], atomicLoad(&local_counts[lane]));
    }
}
