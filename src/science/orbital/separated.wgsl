
// On a lattice along x, y and z, a term is a sum of products X(i) * Y(j) * Z(k), whose factors are
// u^n * exp(-u^2). They are tabulated once, in a row for each term and power, and leave about two
// multiply-adds for each term and point. Positions here count lattice steps.

// A workgroup's points. An invocation has one k, and all the i and j. Tiles are fixed to the lattice,
// so a point gets the same terms, in the same order, in any slab.
const TILE = vec3u(4, 4, 32);

// For each four orbitals, each coefficient: the four orbitals' values.
@group(0) @binding(5) var<storage> coefficients: array<real>;
// For each tile along x, then y, then z, and each row in turn: the factors at the tile's points. The
// tables are bound twice, so that four factors that all invocations share take one load.
@group(0) @binding(6) var<storage> shared_factors: array<vec4<real>>;
@group(0) @binding(7) var<storage> factors: array<real>;

fn padded_counts() -> vec3u {
    return (launch.counts + TILE - 1) / TILE * TILE;
}

fn spacing() -> vec3<real> {
    return vec3(field.steps[0].x, field.steps[1].y, field.steps[2].z);
}

fn choose(of_axes: vec3<real>, axis: u32) -> real {
    return select(select(of_axes.x, of_axes.y, axis == 1), of_axes.z, axis == 2);
}

// x runs through the three axes' points, and y through the terms.
@compute @workgroup_size(64)
fn tabulate(@builtin(global_invocation_id) id: vec3u) {
    let padded = padded_counts();
    if (id.x >= padded.x + padded.y + padded.z) {
        return;
    }
    let axis = u32(id.x >= padded.x) + u32(id.x >= padded.x + padded.y);
    let index = id.x - select(0, padded.x, axis > 0) - select(0, padded.y, axis > 1);
    let term = terms[id.y];
    let atom = spheres[term.atom];
    let steps = (real(index) - choose(atom.middle, axis)) - choose(atom.residue, axis);
    let u = clamp(steps * choose(spacing(), axis) * term.root, -FADED, FADED);

    let width = select(TILE.x, TILE.z, axis == 2);
    let within = index & (width - 1);
    var at = (id.x - within) * launch.row_count + term.first_row * width + within;
    var factor = select(0, exp(-min(u * u, FADED)), u * u < FADED);
    for (var power = 0u; power <= term.degree; power++) {
        values[at] = factor;
        factor *= u;
        at += width;
    }
}

struct Tile {
    middle: vec3<real>,
    spacing: vec3<real>,
    // Where the invocation's first row of each table is.
    rows: vec3u,
}

fn distance_squared(tile: Tile, point: vec3<real>) -> real {
    let gap = max(abs(point - tile.middle) - vec3<real>(TILE - 1) / 2, vec3(0)) * tile.spacing;
    return dot(gap, gap);
}

// Where a term's factors and coefficients start.
struct Places {
    rows: vec3u,
    coefficient: u32,
}

fn x_factors(at: Places, power: u32) -> vec4<real> {
    return shared_factors[at.rows.x + power];
}

fn y_factors(at: Places, power: u32) -> vec4<real> {
    return shared_factors[at.rows.y + power];
}

fn z_factor(at: Places, power: u32) -> real {
    return factors[at.rows.z + power * TILE.z];
}

fn coefficient(at: Places, index: u32) -> real {
    return coefficients[at.coefficient + 4 * index];
}

fn outer(x: vec4<real>, plane: vec4<real>) -> mat4x4<real> {
    return mat4x4(plane * x[0], plane * x[1], plane * x[2], plane * x[3]);
}

fn add_any_degree(sum: ptr<function, mat4x4<real>>, at: Places, degree: u32) {
    var next = 0u;
    for (var a = 0u; a <= degree; a++) {
        var plane = vec4<real>();
        for (var b = 0u; a + b <= degree; b++) {
            var line = real();
            for (var c = 0u; a + b + c <= degree; c++) {
                line += coefficient(at, next) * z_factor(at, c);
                next++;
            }
            plane += line * y_factors(at, b);
        }
        *sum += outer(x_factors(at, a), plane);
    }
}

// Nearly all terms that reach far are of degree 0 or 1, where the loops would cost more than their
// arithmetic.
fn add_term(sum: ptr<function, mat4x4<real>>, at: Places, degree: u32) {
    if (degree == 0) {
        *sum += outer(x_factors(at, 0), coefficient(at, 0) * z_factor(at, 0) * y_factors(at, 0));
    } else if (degree == 1) {
        let y = y_factors(at, 0);
        let z = z_factor(at, 0);
        let plane = (coefficient(at, 0) * z + coefficient(at, 1) * z_factor(at, 1)) * y
                    + coefficient(at, 2) * z * y_factors(at, 1);
        *sum = *sum + outer(x_factors(at, 0), plane)
               + outer(x_factors(at, 1), coefficient(at, 3) * z * y);
    } else {
        add_any_degree(sum, at, degree);
    }
}

fn sum_tile(tile: Tile, orbital: u32) -> mat4x4<real> {
    let own_coefficients = (orbital & ~3u) * launch.coefficient_count + (orbital & 3);
    var sum = mat4x4<real>();
    for (var c = 0u; c < launch.cluster_count; c++) {
        let cluster = spheres[c];
        if (distance_squared(tile, cluster.middle) >= cluster.reach_squared) {
            continue;
        }
        for (var a = cluster.first; a < cluster.end; a++) {
            let atom = spheres[a];
            let away = distance_squared(tile, atom.middle);
            for (var t = atom.first; t < atom.end && away < terms[t].reach_squared; t++) {
                let term = terms[t];
                let at = Places(tile.rows + term.first_row * vec3(1, 1, TILE.z),
                                own_coefficients + 4 * term.first_coefficient);
                add_term(&sum, at, term.degree);
            }
        }
    }
    return sum;
}

fn store_line(line: vec4<real>, point: vec3u, start: u32) {
    // Planes before the first wrap round, and so are past the count too.
    let plane = point.x - launch.first;
    if (plane < launch.count && point.z < launch.counts.z) {
        let at = start + plane * launch.stride + point.y * launch.counts.z + point.z;
        let lines = launch.counts.y - point.y;
        put(at, line[0]);
        if (lines > 1) { put(at + launch.counts.z, line[1]); }
        if (lines > 2) { put(at + 2 * launch.counts.z, line[2]); }
        if (lines > 3) { put(at + 3 * launch.counts.z, line[3]); }
    }
}

fn store_tile(sum: mat4x4<real>, corner: vec3u, start: u32) {
    store_line(sum[0], corner, start);
    store_line(sum[1], corner + vec3(1, 0, 0), start);
    store_line(sum[2], corner + vec3(2, 0, 0), start);
    store_line(sum[3], corner + vec3(3, 0, 0), start);
}

@compute @workgroup_size(TILE.z)
fn on_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let corner = vec3(launch.first / TILE.x + group.z, group.y, group.x) * TILE;
    let padded = padded_counts();
    let places = (corner + vec3(0, padded.x, padded.x + padded.y)) * launch.row_count;
    let tile = Tile(vec3<real>(corner) + vec3<real>(TILE - 1) / 2, spacing(),
                    vec3(places.xy / 4, places.z + lane));
    let own = corner + vec3(0, 0, lane);

    var density = mat4x4<real>();
    for (var orbital = launch.first_orbital; orbital < launch.end_orbital; orbital++) {
        let sum = sum_tile(tile, orbital);
        if (DENSITY) {
            let scaled = sum * field.weights[orbital];
            density += mat4x4(scaled[0] * sum[0], scaled[1] * sum[1], scaled[2] * sum[2],
                              scaled[3] * sum[3]);
        } else {
            store_tile(sum, own, launch.start + orbital * launch.field_stride);
        }
    }
    if (DENSITY) {
        store_tile(density, own, launch.start);
    }
}
