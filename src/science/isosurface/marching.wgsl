
// Marching cubes over one slab of a field, after f32.wgsl or f64.wgsl.
//
// The field is read in full only once, into a mask with a bit for each point that is inside. A word
// of the mask holds a band of 32 points along the second axis, so neighbouring invocations touch
// neighbouring memory, and a few operations on words find the crossings of 32 cells at once. A
// point owns the three edges and the cell that start at it. Vertices and triangles are numbered
// word by word, which no slab's border changes.

const BAND = 32u;
const BLOCK = 64u; // words whose counts one workgroup sums

struct Slab {
    counts: vec3u,    // of the whole lattice
    bands: u32,       // of a plane
    first_plane: u32, // of the mask
    value_bias: u32,  // added, with wrapping, to a point's index in the whole lattice
    level_count: u32,
    level_words: u32,   // from one level's mask to the next, in whole blocks
    owned_words: u32,   // whose vertices and triangles this slab makes
    counted_words: u32, // with the plane after those, whose vertices its triangles use
    mirrored: u32,      // 1 if the axes are left-handed
}

// A value is inside if its product with `sign` is above `threshold`.
struct Level {
    sign: real,
    threshold: real,
}

// A run of one level's vertices or triangles.
struct Piece {
    steps: mat3x3f,
    to_normal: mat3x3f, // from a gradient along the lattice's axes
    origin: vec3f,
    margin: f32, // the part of an edge at each end that vertices keep clear of
    level: u32,
    first: u32,
    count: u32,
    first_word: u32, // from which they are listed
}

struct Case {
    count: u32,
    triangles: array<u32, 5>,
}

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> piece: Piece;
@group(0) @binding(2) var<storage> values: array<real>;
@group(0) @binding(3) var<storage> levels: array<Level>;
@group(0) @binding(4) var<storage> cases: array<Case, 256>;
@group(0) @binding(5) var<storage, read_write> mask: array<u32>;
// For each word, the vertices (low half) and triangles (high half) before it in its block.
@group(0) @binding(6) var<storage, read_write> offsets: array<u32>;
// For each block, its vertices and triangles; once the host has summed them, those before it.
@group(0) @binding(7) var<storage, read_write> blocks: array<vec2u>;
// Three words for each vertex or triangle: first its place in the mask, and then itself.
@group(0) @binding(8) var<storage, read_write> items: array<u32>;
@group(0) @binding(9) var<storage, read_write> normals: array<f32>;

fn value_index(point: vec3u) -> u32 {
    return (point.x * slab.counts.y + point.y) * slab.counts.z + point.z + slab.value_bias;
}

@compute @workgroup_size(64)
fn classify(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= slab.counts.z {
        return;
    }
    let first = value_index(vec3u(slab.first_plane + id.z, id.y * BAND, id.x));
    let rows = min(BAND, slab.counts.y - id.y * BAND);
    let word = (id.z * slab.bands + id.y) * slab.counts.z + id.x;
    for (var index = 0u; index < slab.level_count; index++) {
        let level = levels[index];
        var bits = 0u;
        for (var row = 0u; row < rows; row++) {
            let value = values[first + row * slab.counts.z];
            bits |= select(0u, 1u << row, value * level.sign > level.threshold);
        }
        mask[index * slab.level_words + word] = bits;
    }
}

// The point of a word's first bit.
fn word_point(word: u32) -> vec3u {
    let row = word / slab.counts.z;
    let plane = row / slab.bands;
    let band = row - plane * slab.bands;
    return vec3u(slab.first_plane + plane, band * BAND, word - row * slab.counts.z);
}

fn low_bits(count: u32) -> u32 {
    return select((1u << count) - 1u, ~0u, count >= BAND);
}

// The bits of the points one step along the second axis from those of the word at `at`.
fn next_rows(at: u32) -> u32 {
    return (mask[at] >> 1u) | (mask[at + slab.counts.z] << 31u);
}

// For each axis, the points of a word whose edge along it is crossed.
fn crossed_edges(at: u32, point: vec3u) -> vec3u {
    let neighbours = vec3u(mask[at + slab.bands * slab.counts.z], next_rows(at), mask[at + 1u]);
    let rows = slab.counts.y - point.y;
    let present = vec3u(low_bits(rows), low_bits(rows - 1u), low_bits(rows));
    return select(vec3u(), (vec3u(mask[at]) ^ neighbours) & present, point + 1u < slab.counts);
}

fn count_bits(bits: vec3u) -> u32 {
    let counts = countOneBits(bits);
    return counts.x + counts.y + counts.z;
}

// The corners of a word's cells: the four at their own third coordinate, and the four beyond.
struct Corners {
    near: vec4u,
    far: vec4u,
}

fn face_corners(at: u32) -> vec4u {
    let next_plane = at + slab.bands * slab.counts.z;
    return vec4u(mask[at], mask[next_plane], next_rows(at), next_rows(next_plane));
}

fn cell_corners(at: u32) -> Corners {
    return Corners(face_corners(at), face_corners(at + 1u));
}

// The cells whose corners differ, some of which may reach past the lattice.
fn mixed_cells(corners: Corners) -> u32 {
    let differing = (corners.near ^ corners.near.xxxx) | (corners.far ^ corners.near.xxxx);
    return differing.x | differing.y | differing.z | differing.w;
}

fn crossed_cells(corners: Corners, point: vec3u) -> u32 {
    let present = low_bits(slab.counts.y - point.y - 1u);
    return select(0u, mixed_cells(corners) & present, all(point + 1u < slab.counts));
}

fn cell_case(corners: Corners, bit: u32) -> u32 {
    let near = (corners.near >> vec4u(bit)) & vec4u(1u);
    let far = (corners.far >> vec4u(bit)) & vec4u(1u);
    let both = (near | (far << vec4u(4u))) << vec4u(0u, 1u, 2u, 3u);
    return both.x | both.y | both.z | both.w;
}

// A word's vertices and triangles, in the halves of one number.
fn count_word(at: u32, word: u32) -> u32 {
    let corners = cell_corners(at);
    if word >= slab.counted_words || mixed_cells(corners) == 0u {
        return 0u;
    }
    let point = word_point(word);
    var triangles = 0u;
    var cells = select(0u, crossed_cells(corners, point), word < slab.owned_words);
    for (; cells != 0u; cells &= cells - 1u) {
        triangles += cases[cell_case(corners, firstTrailingBit(cells))].count;
    }
    return count_bits(crossed_edges(at, point)) | (triangles << 16u);
}

fn halves(both: u32) -> vec2u {
    return vec2u(both & 0xffffu, both >> 16u);
}

// The first half stays zero, so that the sums need no test for the block's start.
var<workgroup> sums: array<u32, 2 * BLOCK>;

@compute @workgroup_size(BLOCK)
fn count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let word = group.x * BLOCK + lane;
    let at = group.y * slab.level_words + word;
    let own = count_word(at, word);
    var sum = own;
    for (var reach = 1u; reach < BLOCK; reach *= 4u) {
        let place = BLOCK + lane;
        sums[place] = sum;
        workgroupBarrier();
        sum += sums[place - reach] + sums[place - 2u * reach] + sums[place - 3u * reach];
        workgroupBarrier();
    }
    offsets[at] = sum - own;
    if lane == BLOCK - 1u {
        blocks[at / BLOCK] = halves(sum);
    }
    // A level's last block has no words. It tells the host the offsets at which the owned ones end.
    if word == slab.owned_words {
        blocks[(group.y + 1u) * (slab.level_words / BLOCK) - 1u] = halves(sum - own);
    }
}

// The numbers of a word's first vertex and first triangle.
fn first_numbers(at: u32) -> vec2u {
    return blocks[at / BLOCK] + halves(offsets[at]);
}

// Whether a word has vertices, and triangles. The offsets cannot tell for the last of a block.
fn may_hold(at: u32) -> vec2<bool> {
    return (halves(offsets[at + 1u] ^ offsets[at]) != vec2u()) | vec2(at % BLOCK == BLOCK - 1u);
}

fn list_item(number: u32, word: u32, detail: u32) {
    let item = number - piece.first;
    if item < piece.count {
        items[3u * item] = word;
        items[3u * item + 1u] = detail;
    }
}

// Listing gives each vertex and triangle an invocation of its own for the costly part.
@compute @workgroup_size(64)
fn list_vertices(@builtin(global_invocation_id) id: vec3u) {
    let word = piece.first_word + id.x;
    let at = piece.level * slab.level_words + word;
    if word >= slab.owned_words || !may_hold(at).x {
        return;
    }
    var edges = crossed_edges(at, word_point(word));
    for (var number = first_numbers(at).x; any(edges != vec3u()); number++) {
        let axis = select(select(2u, 1u, edges.y != 0u), 0u, edges.x != 0u);
        let bits = select(select(edges.z, edges.y, axis == 1u), edges.x, axis == 0u);
        list_item(number, word, axis * BAND + firstTrailingBit(bits));
        edges &= edges - unit(axis);
    }
}

@compute @workgroup_size(64)
fn list_triangles(@builtin(global_invocation_id) id: vec3u) {
    let word = piece.first_word + id.x;
    let at = piece.level * slab.level_words + word;
    if word >= slab.owned_words || !may_hold(at).y {
        return;
    }
    let corners = cell_corners(at);
    var cells = crossed_cells(corners, word_point(word));
    var triangle = 0u;
    for (var number = first_numbers(at).y; cells != 0u; number++) {
        let bit = firstTrailingBit(cells);
        let inside = cell_case(corners, bit);
        list_item(number, word, (triangle * 256u + inside) * BAND + bit);
        let is_last = triangle + 1u == cases[inside].count;
        triangle = select(triangle + 1u, 0u, is_last);
        cells &= cells - u32(is_last);
    }
}

fn unit(axis: u32) -> vec3u {
    return vec3u(vec3u(axis) == vec3u(0u, 1u, 2u));
}

// Along the lattice's axes, by central differences, or one-sided ones at its faces.
fn gradient(point: vec3u) -> vec3<real> {
    let at = value_index(point);
    let strides = vec3u(slab.counts.y * slab.counts.z, slab.counts.z, 1u);
    let has_before = point > vec3u();
    let has_after = point + 1u < slab.counts;
    let before = at - select(vec3u(), strides, has_before);
    let after = at + select(vec3u(), strides, has_after);
    let rise = vec3(values[after.x], values[after.y], values[after.z]) -
               vec3(values[before.x], values[before.y], values[before.z]);
    return rise * select(vec3<real>(1.0), vec3<real>(0.5), has_before & has_after);
}

// How far from `start` to `end` the threshold is met. Next to a NaN or an infinity, half way.
fn crossing(start: real, end: real, threshold: real) -> f32 {
    let scale = select(real(0.5), real(1.0), is_finite(end - start));
    let part = (threshold * scale - start * scale) / (end * scale - start * scale);
    let known = is_finite(start) && is_finite(end) && is_finite(part);
    return clamp(select(0.5, f32(part), known), piece.margin, 1.0 - piece.margin);
}

// Where the gradient says nothing, the edge's own direction stands in.
fn outward_normal(downhill: vec3<real>, along_edge: vec3f) -> vec3f {
    let sizes = abs(downhill);
    let scale = 1.0 / max(sizes.x, max(sizes.y, sizes.z));
    let known = is_finite(sizes.x) && is_finite(sizes.y) && is_finite(sizes.z) && is_finite(scale);
    let normal = piece.to_normal * select(along_edge, vec3f(downhill * scale), known);
    return normal * (1.0 / sqrt(dot(normal, normal)));
}

@compute @workgroup_size(64)
fn make_vertices(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= piece.count {
        return;
    }
    let item = 3u * id.x;
    let detail = items[item + 1u];
    let start = word_point(items[item]) + vec3u(0u, detail % BAND, 0u);
    let along = unit(detail / BAND);
    let level = levels[piece.level];
    let start_value = values[value_index(start)] * level.sign;
    let end_value = values[value_index(start + along)] * level.sign;
    let part = crossing(start_value, end_value, level.threshold);
    let position = piece.origin + piece.steps * (vec3f(start) + vec3f(along) * part);
    let uphill = gradient(start) * real(1.0 - part) + gradient(start + along) * real(part);
    let outward = vec3f(along) * select(-1.0, 1.0, start_value > level.threshold);
    let normal = outward_normal(uphill * -level.sign, outward);
    items[item] = bitcast<u32>(position.x);
    items[item + 1u] = bitcast<u32>(position.y);
    items[item + 2u] = bitcast<u32>(position.z);
    normals[item] = normal.x;
    normals[item + 1u] = normal.y;
    normals[item + 2u] = normal.z;
}

// The number of the vertex on an edge, as cases.h codes it, of the cell at `bit` of a word.
fn vertex_number(cell_at: u32, cell_point: vec3u, cell_bit: u32, edge: u32) -> u32 {
    let row = cell_bit + ((edge >> 1u) & 1u);
    let shift = vec3u(edge & 1u, row / BAND, (edge >> 2u) & 1u);
    let at = cell_at + (shift.x * slab.bands + shift.y) * slab.counts.z + shift.z;
    let edges = crossed_edges(at, cell_point + shift * vec3u(1u, BAND, 1u));
    let axis = (edge >> 3u) & 3u;
    let earlier_axes = select(vec3u(), vec3u(~0u), vec3u(0u, 1u, 2u) < vec3u(axis));
    let earlier = earlier_axes | (unit(axis) * low_bits(row % BAND));
    return first_numbers(at).x + count_bits(edges & earlier);
}

@compute @workgroup_size(64)
fn make_triangles(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= piece.count {
        return;
    }
    let item = 3u * id.x;
    let word = items[item];
    let bit = items[item + 1u] % BAND;
    let which = items[item + 1u] / BAND;
    let edges = cases[which % 256u].triangles[which / 256u];
    let at = piece.level * slab.level_words + word;
    let point = word_point(word);
    items[item] = vertex_number(at, point, bit, edges);
    items[item + 1u + slab.mirrored] = vertex_number(at, point, bit, edges >> 5u);
    items[item + 2u - slab.mirrored] = vertex_number(at, point, bit, edges >> 10u);
}
