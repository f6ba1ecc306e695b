// Counts values in [0, 1) into 256 bins: first in workgroup memory, then once into the result.
const BINS = 256u;

@group(0) @binding(0) var<storage, read> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>, BINS>;

var<workgroup> local_counts: array<atomic<u32>, BINS>;

@compute @workgroup_size(BINS)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32,
         @builtin(num_workgroups) groups: vec3u) {
    atomicStore(&local_counts[lane], 0u);
    workgroupBarrier();
    for (var i = id.x; i < arrayLength(&values); i += groups.x * BINS) {
        let bin = min(u32(values[i] * f32(BINS)), BINS - 1u);
        atomicAdd(&local_counts[bin], 1u);
    }
    workgroupBarrier();
    atomicAdd(&counts[lane], atomicLoad(&local_counts[lane]));
}
