// Each workgroup sums 64 values. It has a race, which docs/debugging.md finds.
@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
var<workgroup> partial: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(workgroup_id) group: vec3u) {
    partial[lid] = group.x * 64 + lid;
    workgroupBarrier();
    for (var step = 32u; step > 0; step /= 2) {
        if lid < step {
            let other = partial[lid + step];
            partial[lid] += other;
        }
    }
    if lid == 0 {
        sums[group.x] = partial[0];
    }
}
