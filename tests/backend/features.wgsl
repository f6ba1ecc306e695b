// One entry point for each part of the language that has a spelling of its own on a GPU.
enable f16;
enable subgroups;

struct Particle {
    position: vec3f,
    mass: f32,
    spin: mat3x3f,
    tag: vec2h,
}

struct Counters {
    count: atomic<u32>,
    least: atomic<i32>,
    total: atomic<f32>,
    wide: atomic<u64>,
}

@group(0) @binding(0) var<storage, read_write> floats: array<f32>;
@group(0) @binding(1) var<storage, read_write> doubles: array<f64>;
@group(0) @binding(2) var<storage, read_write> halves: array<vec4h>;
@group(0) @binding(3) var<storage, read_write> words: array<u32>;
@group(0) @binding(4) var<storage, read_write> longs: array<i64>;
@group(0) @binding(5) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(6) var<storage, read_write> counters: Counters;
@group(0) @binding(7) var<uniform> transform: mat4x4f;

const primes = array(2u, 3u, 5u, 7u, 11u);
var<private> history: array<u32, 9>;
var<workgroup> flag: bool;
var<workgroup> tally: atomic<u32>;
var<workgroup> large: array<vec4f, 4000>;

@compute @workgroup_size(64)
fn mathematics(@builtin(global_invocation_id) id: vec3u) {
    let x = floats[id.x];
    floats[id.x] = sin(x) + cos(x) + tan(x) + asin(x) + acos(x) + atan2(x, 2.0) + sinh(x) +
        cosh(x) + tanh(x) + exp(x) + exp2(x) + log(x) + log2(x) + pow(x, x) + sqrt(x) +
        inverseSqrt(x) + round(x) + fract(x) + x % 3.0 + frexp(x).fract + ldexp(x, i32(x));
    let y = doubles[id.x];
    doubles[id.x] = sin(y) * exp(y) / sqrt(y) + log(y) + pow(y, y) + floor(y) + fma(y, y, f64(x));
    let h = halves[id.x];
    halves[id.x] = clamp(h * h.wzyx + sqrt(h), vec4h(-1), vec4h(f16(y)));
}

@compute @workgroup_size(4, 4, 2)
fn integers(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let w = words[id.x + id.y * groups.y + id.z];
    history[w % 9u] = primes[w % 5u];
    words[id.x] = countOneBits(w) + countLeadingZeros(w) + firstTrailingBit(w) + reverseBits(w) +
        extractBits(w, 3u, w) + insertBits(w, 5u, w, 2u) + u32(i32(w) / i32(id.y)) + (w >> id.z) +
        pack2x16float(unpack2x16snorm(w)) + dot4U8Packed(w, w) + history[id.y];
    let n = longs[id.x];
    longs[id.x] = abs(n) % (n << w) + max(n, i64(floats[0]));
}

@compute @workgroup_size(32)
fn structures(@builtin(global_invocation_id) id: vec3u) {
    var particle = particles[id.x];
    particle.position = (transform * vec4f(particle.spin * particle.position, 1)).xyz;
    particle.spin[id.x % 3u] *= particle.mass;
    particles[arrayLength(&particles) - 1u - id.x] = particle;
}

@compute @workgroup_size(128)
fn atomics(@builtin(local_invocation_index) lane: u32) {
    atomicOr(&tally, lane);
    atomicMin(&counters.least, -i32(lane));
    atomicAdd(&counters.total, floats[lane]);
    atomicMax(&counters.wide, u64(lane));
    storageBarrier();
    workgroupBarrier();
    while !atomicCompareExchangeWeak(&counters.count, lane, atomicLoad(&tally)).exchanged {
        atomicStore(&tally, atomicExchange(&counters.count, 0u));
    }
}

@compute @workgroup_size(1024)
fn sharing(@builtin(local_invocation_index) lane: u32) {
    large[4u * lane] = vec4f(floats[lane]);
    if lane == 0u {
        flag = words[0] > 0u;
    }
    if workgroupUniformLoad(&flag) {
        floats[lane] = large[words[lane]].y;
    }
}

@compute @workgroup_size(96)
fn lanes(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32) {
    let x = floats[lane];
    floats[lane] = subgroupAdd(x) + subgroupExclusiveMul(x) + subgroupShuffleXor(x, 1u) +
        subgroupBroadcastFirst(x) + quadSwapDiagonal(x);
    words[lane] = subgroupBallot(x > 0).x + subgroupMax(lane) + u32(subgroupElect()) + size;
}
