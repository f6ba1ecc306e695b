// Each workgroup adds up 256 values by halving.
const THREADS = 256u;

@group(0) @binding(0) var<storage, read> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

var<workgroup> partial: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn reduce(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u,
          @builtin(num_workgroups) groups: vec3u) {
    let block = group.y * groups.x + group.x;
    let i = block * THREADS + lane;
    var value = 0.0;
    if i < arrayLength(&values) {
        value = values[i];
    }
    partial[lane] = value;
    workgroupBarrier();
    for (var stride = THREADS / 2u; stride > 0u; stride >>= 1u) {
        if lane < stride {
            partial[lane] += partial[lane + stride];
        }
        workgroupBarrier();
    }
    if lane == 0u {
        sums[block] = partial[0];
    }
}
