/* Gaussian cube files: values on a lattice, with the atoms that they belong to. */
#ifndef WEFT_CUBE_H
#define WEFT_CUBE_H

#include "array.h"
#include "space.h"

/* A cube file that has been read into memory. It never changes. */
typedef struct weft_cube weft_cube;

typedef struct weft_cube_info {
    const char *title, *comment; /* the file's first two lines */
    weft_lattice lattice;        /* in bohr, like the atoms, whatever the file's unit */
    size_t atom_count;
    const weft_atom *atoms;
    size_t field_count;
    const uint64_t *orbitals; /* the number of each field's orbital, or NULL if the file has none */
    /* f32 in host memory, read-only, of shape (field_count, counts[0], counts[1], counts[2]) with
     * consecutive elements. */
    weft_array values;
} weft_cube_info;

/* A truncated or inconsistent file is WEFT_ERROR_FILE, with its line and the cause. */
WEFT_API weft_status weft_cube_open(const char *path, weft_cube **out_cube);
WEFT_API void weft_cube_release(weft_cube *cube);

/* Valid while the cube lives. */
WEFT_API const weft_cube_info *weft_cube_get_info(const weft_cube *cube);

#endif
