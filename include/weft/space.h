/* Grids of points and atoms in space. Lengths are in bohr. */
#ifndef WEFT_SPACE_H
#define WEFT_SPACE_H

#include "core.h"

/* The point (i, j, k) lies at origin + i * steps[0] + j * steps[1] + k * steps[2]. The steps may be
 * skewed or left-handed. Values on a lattice are in C order, as in cube files: k runs fastest. */
typedef struct weft_lattice {
    double origin[3];
    double steps[3][3];
    uint64_t counts[3];
} weft_lattice;

typedef struct weft_atom {
    double position[3];
    /* Of the nucleus, less the electrons of a core potential. A ghost atom, which only carries
     * basis functions, has 0. */
    double charge;
    uint32_t element; /* the atomic number, or 0 if there is none */
} weft_atom;

#endif
