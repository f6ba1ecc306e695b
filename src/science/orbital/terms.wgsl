
// An orbital is a sum of terms P(u) * exp(-|u|^2), where u is the offset from an atom times the root
// of an exponent. Every shell of the atom that has that exponent is folded into the polynomial P.
// expansion.h has more, and pack.c writes these structs.

// An atom with its terms, or a cluster with its atoms. They add nothing beyond its reach.
struct Sphere {
    middle: vec3<real>,
    reach_squared: real,
    // What rounding took from `middle`.
    residue: vec3<real>,
    first: u32,
    end: u32,
}

// An atom's terms come by descending reach.
struct Term {
    reach_squared: real,
    root: real,
    degree: u32,
    first_coefficient: u32,
    first_row: u32,
    atom: u32,
}

struct Field {
    origin: vec3<real>,
    steps: mat3x3<real>,
    // Of each orbital's square, in a density.
    weights: array<real>,
}

struct Launch {
    counts: vec3u,
    cluster_count: u32,
    coefficient_count: u32,
    row_count: u32,
    // The orbitals to compute, from a multiple of four.
    first_orbital: u32,
    end_orbital: u32,
    // The planes or points to compute, and where their values go.
    first: u32,
    count: u32,
    start: u32,
    stride: u32,
    field_stride: u32,
}

override DENSITY = false;

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage> field: Field;
// The clusters come first.
@group(0) @binding(2) var<storage> spheres: array<Sphere>;
@group(0) @binding(3) var<storage> terms: array<Term>;
@group(0) @binding(4) var<storage, read_write> values: array<real>;

// A density may take several launches.
fn put(at: u32, value: real) {
    if (DENSITY && launch.first_orbital > 0) {
        values[at] += value;
    } else {
        values[at] = value;
    }
}
