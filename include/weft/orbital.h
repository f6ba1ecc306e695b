/* A molecule's orbitals and densities on a lattice, at points, and as lobes.
 *
 *     weft_molecule *molecule;
 *     weft_lattice lattice;
 *     weft_mesh *homo;
 *     weft_molden_open("water.molden", NULL, &molecule);
 *     weft_orbital_fit_lattice(molecule, NULL, NULL, &lattice);
 *     weft_orbital_extract_lobes(molecule, NULL, &lattice, 0.05, NULL, &homo);
 *
 * Each call blocks until its results are in host memory. Results in a buffer are ready for the
 * device's later work. On one device, no bit of a value depends on the budget. */
#ifndef WEFT_ORBITAL_H
#define WEFT_ORBITAL_H

#include "job.h"
#include "mesh.h"
#include "molecule.h"

typedef enum weft_quantity {
    WEFT_QUANTITY_ORBITALS = 0, /* a field for each orbital */
    WEFT_QUANTITY_DENSITY = 1,  /* one field: the sum of occupation * orbital^2 */
    WEFT_QUANTITY_ALPHA_DENSITY = 2,
    WEFT_QUANTITY_BETA_DENSITY = 3,
    WEFT_QUANTITY_SPIN_DENSITY = 4 /* alpha less beta */
} weft_quantity;

/* What to compute. */
typedef struct weft_orbital_options {
    size_t struct_size;
    weft_quantity quantity;
    /* The precision of the arithmetic, f32 or f64, which an array of results must also have.
     * Default: that array's, and f32 for lobes. */
    weft_dtype dtype;
    /* Indices from 0. Default: the alpha HOMO, and for a density all the orbitals. */
    const size_t *orbitals;
    size_t orbital_count;
    /* A Gaussian is left out where it adds less to each orbital. Default: 1e-8, or 1e-16 in f64. */
    double cutoff;
} weft_orbital_options;

typedef struct weft_lattice_options {
    size_t struct_size;
    uint64_t count; /* of points along each axis; default: what the spacing needs */
    double spacing; /* without a count; default 0.2 */
    double padding; /* the least distance from an atom to a face; default 4 */
    double level;   /* the padding grows until no value on a face can reach it; default: none */
} weft_lattice_options;

/* A lattice along x, y and z that is centred on the molecule. Its figures are whole millionths of a
 * bohr, so a cube file holds them exactly. */
WEFT_API weft_status weft_orbital_fit_lattice(const weft_molecule *molecule,
                                              const weft_orbital_options *options,
                                              const weft_lattice_options *lattice_options,
                                              weft_lattice *out_lattice);

/* `values` has the lattice's counts as its shape, after an axis of fields that may be left out if
 * there is one. On the host it may have any strides, and in a buffer it is packed. A lattice whose
 * steps lie along x, y and z in that order is several times faster than any other. */
WEFT_API weft_status weft_orbital_evaluate(const weft_molecule *molecule,
                                           const weft_orbital_options *options,
                                           const weft_lattice *lattice, const weft_array *values,
                                           const weft_job_options *job);

/* `points` is f32 or f64 of shape (N, 3), and `values` has the shape (fields, N), or (N) for one
 * field. Both are on the host, with any strides, and do not overlap. The points are finite. */
WEFT_API weft_status weft_orbital_evaluate_at(const weft_molecule *molecule,
                                              const weft_orbital_options *options,
                                              const weft_array *points, const weft_array *values,
                                              const weft_job_options *job);

/* The surfaces of one field at `level`, which is above 0, and at -level unless the field is a
 * density of electrons. The field never leaves the device, and is made in slabs that fit the
 * budget. For a plan, *out_mesh is NULL. */
WEFT_API weft_status weft_orbital_extract_lobes(const weft_molecule *molecule,
                                                const weft_orbital_options *options,
                                                const weft_lattice *lattice, double level,
                                                const weft_job_options *job, weft_mesh **out_mesh);

#endif
