// An inclusive prefix sum in three steps: within blocks, over the blocks' totals, and adding those.
const THREADS = 256u;

@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
@group(0) @binding(2) var<storage, read_write> totals: array<u32>;

var<workgroup> scratch: array<u32, THREADS>;

// Hillis and Steele's scan over one value from each thread.
fn scan_workgroup(lane: u32, value: u32) -> u32 {
    scratch[lane] = value;
    workgroupBarrier();
    for (var offset = 1u; offset < THREADS; offset *= 2u) {
        var earlier = 0u;
        if lane >= offset {
            earlier = scratch[lane - offset];
        }
        workgroupBarrier();
        scratch[lane] += earlier;
        workgroupBarrier();
    }
    return scratch[lane];
}

@compute @workgroup_size(THREADS)
fn scan_blocks(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u,
               @builtin(num_workgroups) groups: vec3u) {
    let block = group.y * groups.x + group.x;
    let i = block * THREADS + lane;
    var value = 0u;
    if i < arrayLength(&values) {
        value = values[i];
    }
    let sum = scan_workgroup(lane, value);
    if i < arrayLength(&sums) {
        sums[i] = sum;
    }
    if lane == THREADS - 1u {
        totals[block] = sum;
    }
}

// One workgroup, in which each thread takes a run of totals. Each becomes the sum of those before.
@compute @workgroup_size(THREADS)
fn scan_totals(@builtin(local_invocation_index) lane: u32) {
    let count = arrayLength(&totals);
    let run = (count + THREADS - 1u) / THREADS;
    let first = lane * run;
    let last = min(first + run, count);
    var own = 0u;
    for (var i = first; i < last; i++) {
        own += totals[i];
    }
    var before = scan_workgroup(lane, own) - own;
    for (var i = first; i < last; i++) {
        let total = totals[i];
        totals[i] = before;
        before += total;
    }
}

@compute @workgroup_size(THREADS)
fn add_totals(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u,
              @builtin(num_workgroups) groups: vec3u) {
    let block = group.y * groups.x + group.x;
    let i = block * THREADS + lane;
    if i < arrayLength(&sums) {
        sums[i] += totals[block];
    }
}
