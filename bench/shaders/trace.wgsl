// A path tracer over spheres and triangles in a bounding-volume tree, with a brightness histogram.
const PI = 3.14159265;
const FAR = 1e30;
const STACK_DEPTH = 32;
const BINS = 64u;
override max_bounces: u32 = 6u;

alias Colour = vec3f;

struct Camera {
    to_world: mat4x4f,
    size: vec2u,
    field_of_view: f32,
    frame: u32,
}

struct Material {
    albedo: Colour,
    kind: u32,
    emission: Colour,
    roughness: f32,
}

struct Shape {
    corners: array<vec4f, 3>, // a sphere has its centre and radius in the first
    is_sphere: u32,
    material: u32,
}

struct Node {
    low: vec3f,
    first: u32,
    high: vec3f,
    count: u32, // 0 for an inner node
}

struct Ray {
    origin: vec3f,
    direction: vec3f,
}

struct Hit {
    reach: f32,
    normal: vec3f,
    material: u32,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<storage, read> nodes: array<Node>;
@group(0) @binding(2) var<storage, read> shapes: array<Shape>;
@group(0) @binding(3) var<storage, read> materials: array<Material>;
@group(0) @binding(4) var<storage, read_write> radiance: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(6) var<storage, read_write> histogram: array<atomic<u32>, BINS>;

var<private> seed: u32;
var<workgroup> tally: array<atomic<u32>, BINS>;

fn random() -> f32 {
    seed = seed * 1664525u + 1013904223u;
    let mixed = (seed ^ (seed >> 15u)) * 0x2c1b3c6du;
    return bitcast<f32>((mixed >> 9u) | 0x3f800000u) - 1.0;
}

fn basis_around(normal: vec3f) -> mat3x3f {
    let other = select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(normal.x) > 0.9);
    let tangent = normalize(cross(other, normal));
    return mat3x3f(tangent, cross(normal, tangent), normal);
}

fn cosine_sample(normal: vec3f) -> vec3f {
    let angle = 2.0 * PI * random();
    let spread = random();
    let flat = sqrt(spread) * vec2f(cos(angle), sin(angle));
    return basis_around(normal) * vec3f(flat, sqrt(1.0 - spread));
}

fn enters_box(ray: Ray, node: Node, limit: f32) -> bool {
    let a = (node.low - ray.origin) / ray.direction;
    let b = (node.high - ray.origin) / ray.direction;
    let near = min(a, b);
    let away = max(a, b);
    let entry = max(max(near.x, near.y), max(near.z, 0.0));
    return entry <= min(min(away.x, away.y), min(away.z, limit));
}

fn meet_sphere(ray: Ray, shape: Shape, hit: ptr<function, Hit>) {
    let ball = shape.corners[0];
    let offset = ray.origin - ball.xyz;
    let along = dot(offset, ray.direction);
    let square = along * along - dot(offset, offset) + ball.w * ball.w;
    if square < 0.0 {
        return;
    }
    var reach = -along - sqrt(square);
    if reach < 1e-4 {
        reach = -along + sqrt(square);
    }
    if reach > 1e-4 && reach < (*hit).reach {
        *hit = Hit(reach, (offset + reach * ray.direction) / ball.w, shape.material);
    }
}

fn meet_triangle(ray: Ray, shape: Shape, hit: ptr<function, Hit>) {
    let first = shape.corners[1].xyz - shape.corners[0].xyz;
    let second = shape.corners[2].xyz - shape.corners[0].xyz;
    let offset = ray.origin - shape.corners[0].xyz;
    let volume = determinant(mat3x3f(-ray.direction, first, second));
    if abs(volume) < 1e-8 {
        return;
    }
    let solved = vec3f(determinant(mat3x3f(offset, first, second)),
                       determinant(mat3x3f(-ray.direction, offset, second)),
                       determinant(mat3x3f(-ray.direction, first, offset))) / volume;
    if all(solved > vec3f(1e-4, 0, 0)) && solved.y + solved.z <= 1.0 && solved.x < (*hit).reach {
        *hit = Hit(solved.x, normalize(cross(first, second)), shape.material);
    }
}

fn nearest_hit(ray: Ray) -> Hit {
    var hit = Hit(FAR, vec3f(), 0u);
    var pending: array<u32, STACK_DEPTH>;
    var depth = 1;
    loop {
        depth--;
        let node = nodes[pending[depth]];
        if !enters_box(ray, node, hit.reach) {
            continue;
        }
        if node.count == 0u && depth + 2 <= STACK_DEPTH {
            pending[depth] = node.first;
            pending[depth + 1] = node.first + 1u;
            depth += 2;
        }
        for (var i = node.first; i < node.first + node.count; i++) {
            if shapes[i].is_sphere != 0u {
                meet_sphere(ray, shapes[i], &hit);
            } else {
                meet_triangle(ray, shapes[i], &hit);
            }
        }
        continuing {
            break if depth == 0;
        }
    }
    return hit;
}

fn scatter(incoming: vec3f, outward: vec3f, material: Material) -> vec3f {
    let normal = faceForward(outward, incoming, outward);
    var outgoing = reflect(incoming, normal);
    switch material.kind {
        case 0u: {
            outgoing = cosine_sample(normal);
        }
        case 1u, 2u: {
            outgoing = normalize(mix(outgoing, cosine_sample(normal), material.roughness));
        }
        default: {
            let ratio = select(1.5, 1.0 / 1.5, dot(incoming, outward) < 0.0);
            let bent = refract(incoming, normal, ratio);
            let glancing = pow(1.0 - saturate(-dot(incoming, normal)), 5.0);
            if length(bent) > 0.0 && random() > mix(0.04, 1.0, glancing) {
                outgoing = bent;
            }
        }
    }
    return outgoing;
}

fn follow(start: Ray) -> Colour {
    var ray = start;
    var light = Colour();
    var carried = Colour(1.0);
    var bounce = 0u;
    while bounce < max_bounces && any(carried > Colour(0.001)) {
        let hit = nearest_hit(ray);
        if hit.reach == FAR {
            let height = smoothstep(-0.2, 0.8, ray.direction.y);
            return light + carried * mix(Colour(0.9), Colour(0.4, 0.6, 1.0), height);
        }
        let material = materials[hit.material];
        light += carried * material.emission;
        carried *= material.albedo;
        ray = Ray(fma(vec3f(hit.reach), ray.direction, ray.origin),
                  scatter(ray.direction, hit.normal, material));
        bounce++;
    }
    return light;
}

fn ray_through(pixel: vec2u) -> Ray {
    let jittered = vec2f(pixel) + vec2f(random(), random());
    let plane = (2.0 * jittered - vec2f(camera.size)) / f32(camera.size.y);
    let local = vec3f(plane * tan(radians(camera.field_of_view) / 2.0), -1.0);
    return Ray(camera.to_world[3].xyz, normalize((camera.to_world * vec4f(local, 0.0)).xyz));
}

@compute @workgroup_size(8, 8)
fn render(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if all(id.xy < camera.size) {
        let index = id.y * camera.size.x + id.x;
        seed = reverseBits(index) ^ (camera.frame * 0x9e3779b9u);
        let total = radiance[index] + vec4f(follow(ray_through(id.xy)), 1.0);
        radiance[index] = total;
        let mean = total.rgb / total.a;
        pixels[index] = pack4x8unorm(vec4f(pow(mean / (mean + 1.0), vec3f(1.0 / 2.2)), 1.0));
        let stops = log2(max(dot(mean, Colour(0.2126, 0.7152, 0.0722)), 1e-6));
        atomicAdd(&tally[u32(clamp(4.0 * stops + 32.0, 0.0, f32(BINS - 1u)))], 1u);
    }
    workgroupBarrier();
    atomicAdd(&histogram[lane], atomicLoad(&tally[lane]));
}
