// Kernels whose time is that of one figure of the cost model. `Real` is declared before this text.

struct Task {
    kind : u32, turns : u32
}

@group(0) @binding(0) var<uniform> task : Task;
@group(0) @binding(1) var<storage, read_write> values : array<Real>;

// Each turn is 8 operations of the kind, in chains that do not wait for each other. With no turns
// it only reads and writes.
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id : vec3u) {
    var v = values[id.x] + vec4<Real>(0.1, 0.2, 0.3, 0.4);
    if task
        .kind == 0 {
            for (var turn = 0u; turn < task.turns; turn++) {
                v = v * 0.5 + 0.3;
            }
        }
    else if task
        .kind == 1 {
            for (var turn = 0u; turn < task.turns; turn++) {
                v = sqrt(1.7 / v);
            }
        }
    else {
        for (var turn = 0u; turn < task.turns; turn++) {
            v = exp(sin(v));
        }
    }
    values[id.x] = min(min(v.x, v.y), min(v.z, v.w));
}
