
// One point to an invocation, for points anywhere and for skewed lattices. Four orbitals share each
// exponential. Positions here are in bohr from the middle of the molecule.

override SEVERAL = false;

// For each four orbitals, each coefficient.
@group(0) @binding(5) var<storage> coefficients: array<vec4<real>>;
@group(0) @binding(6) var<storage> points: array<real>;

fn add_term(sum: ptr<function, vec4<real>>, term: Term, offset: vec3<real>, block: u32) {
    let u = offset * term.root;
    var coefficient = block + term.first_coefficient;
    var in_x = exp(-dot(u, u));
    for (var a = 0u; a <= term.degree; a++) {
        var in_y = in_x;
        for (var b = 0u; a + b <= term.degree; b++) {
            var in_z = in_y;
            for (var c = 0u; a + b + c <= term.degree; c++) {
                if (SEVERAL) {
                    *sum += coefficients[coefficient] * in_z;
                } else {
                    (*sum).x += coefficients[coefficient].x * in_z;
                }
                coefficient++;
                in_z *= u.z;
            }
            in_y *= u.y;
        }
        in_x *= u.x;
    }
}

// The loops' counters are the same for all invocations that are still in them, which spares a CPU
// from gathering.
fn sum_point(point: vec3<real>, block: u32) -> vec4<real> {
    var sum = vec4<real>();
    for (var c = 0u; c < launch.cluster_count; c++) {
        let cluster = spheres[c];
        if (dot(point - cluster.middle, point - cluster.middle) < cluster.reach_squared) {
            for (var a = cluster.first; a < cluster.end; a++) {
                let atom = spheres[a];
                let offset = point - atom.middle;
                let away = dot(offset, offset);
                for (var t = atom.first; t < atom.end; t++) {
                    let term = terms[t];
                    if (away >= term.reach_squared) {
                        break;
                    }
                    add_term(&sum, term, offset, block);
                }
            }
        }
    }
    return sum;
}

fn evaluate(point: vec3<real>, at: u32) {
    var density = real();
    for (var orbital = launch.first_orbital; orbital < launch.end_orbital; orbital += 4) {
        let sum = sum_point(point, orbital / 4 * launch.coefficient_count);
        if (DENSITY) {
            density += dot(sum * sum, vec4(field.weights[orbital], field.weights[orbital + 1],
                                           field.weights[orbital + 2], field.weights[orbital + 3]));
        } else {
            let own = at + orbital * launch.field_stride;
            let left = launch.end_orbital - orbital;
            values[own] = sum[0];
            if (left > 1) { values[own + launch.field_stride] = sum[1]; }
            if (left > 2) { values[own + 2 * launch.field_stride] = sum[2]; }
            if (left > 3) { values[own + 3 * launch.field_stride] = sum[3]; }
        }
    }
    if (DENSITY) {
        put(at, density);
    }
}

@compute @workgroup_size(64)
fn at_points(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < launch.count) {
        evaluate(vec3(points[3 * id.x], points[3 * id.x + 1], points[3 * id.x + 2]),
                 launch.start + id.x * launch.stride);
    }
}

// x runs through a plane, and y through the planes.
@compute @workgroup_size(64)
fn on_planes(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < launch.counts.y * launch.counts.z) {
        let index = vec3(launch.first + id.y, id.x / launch.counts.z, id.x % launch.counts.z);
        evaluate(field.origin + field.steps * vec3<real>(index),
                 launch.start + id.y * launch.stride + id.x);
    }
}
