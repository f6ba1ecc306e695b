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

typedef struct weft_cube_description {
    size_t struct_size;
    const char *title, *comment; /* a line each */
    const weft_lattice *lattice; /* written to a millionth of a bohr */
    const weft_atom *atoms;
    size_t atom_count;
    /* A number for each field, which makes it a file of orbitals; that needs an atom. */
    const uint64_t *orbitals;
} weft_cube_description;

/* Writes finite f32 or f64 values in host memory, to six digits. They have the lattice's counts as
 * their shape, after an axis of fields if there are several. The file appears whole or not at all.
 */
WEFT_API weft_status weft_cube_save(const char *path, const weft_cube_description *description,
                                    const weft_array *values);

#endif
