// The gravitational pull on each body from all the others. A body is its position and its mass.
struct Params { count: u32, softening: f32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> bodies: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> accelerations: array<vec4f>;

@compute @workgroup_size(64)
fn pull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.count {
        return;
    }
    let position = bodies[id.x].xyz;
    var acceleration = vec3f(0.0);
    for (var j = 0u; j < params.count; j++) {
        let other = bodies[j];
        let offset = other.xyz - position;
        let inverse = inverseSqrt(dot(offset, offset) + params.softening);
        acceleration += offset * (other.w * inverse * inverse * inverse);
    }
    accelerations[id.x] = vec4f(acceleration, 0.0);
}
