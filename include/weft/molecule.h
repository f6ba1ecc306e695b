/* Molecules with their Gaussian basis and orbitals, from Molden files or from memory. */
#ifndef WEFT_MOLECULE_H
#define WEFT_MOLECULE_H

#include "space.h"

/* It never changes. */
typedef struct weft_molecule weft_molecule;

typedef enum weft_spin { WEFT_SPIN_ALPHA = 0, WEFT_SPIN_BETA = 1 } weft_spin;

typedef struct weft_orbital {
    double energy;        /* in hartree */
    double occupation;    /* up to 2 where one set of alpha orbitals stands for both spins */
    const char *symmetry; /* its label, or "" */
    weft_spin spin;
} weft_orbital;

typedef struct weft_molecule_info {
    const char *title;
    size_t atom_count;
    const weft_atom *atoms;
    size_t function_count; /* in the basis */
    size_t orbital_count;
    const weft_orbital *orbitals; /* in the order in which they were given */
    const char *convention;       /* the name of the one that its numbers were read by */
    const char *convention_note;  /* for people: what that changed, or "" */
    double overlap_error;         /* an estimate of the largest norm of a row of C'SC - I */
} weft_molecule_info;

typedef struct weft_molden_options {
    size_t struct_size;
    /* Read by this convention, such as "standard" or "orca", whether or not the orbitals are then
     * orthonormal. Default: the one under which they are, and a file that fits none is refused. */
    const char *convention;
} weft_molden_options;

/* A truncated or inconsistent file is WEFT_ERROR_FILE, with its line and the cause. */
WEFT_API weft_status weft_molden_open(const char *path, const weft_molden_options *options,
                                      weft_molecule **out_molecule);

/* Contracted Gaussians on one atom, with one function for each component. */
typedef struct weft_shell {
    const double *exponents;
    const double *coefficients; /* of normalised primitives */
    uint32_t primitive_count;
    uint32_t atom;             /* from 0 */
    uint32_t angular_momentum; /* from 0 for s to 5 for h */
} weft_shell;

typedef struct weft_molecule_description {
    size_t struct_size;
    const weft_atom *atoms;
    size_t atom_count;
    const weft_shell *shells;
    size_t shell_count;
    /* Default: spherical from d on. Components are normalised, and in Molden's order. */
    bool cartesian;
    const weft_orbital *orbitals;
    size_t orbital_count;
    const double *coefficients; /* for each orbital in turn, one for each function */
    size_t function_count;      /* which must be what the shells hold */
} weft_molecule_description;

/* Copies the description. The orbitals need not be orthonormal. */
WEFT_API weft_status weft_molecule_create(const weft_molecule_description *description,
                                          weft_molecule **out_molecule);

WEFT_API void weft_molecule_release(weft_molecule *molecule);

/* Valid while the molecule lives. */
WEFT_API const weft_molecule_info *weft_molecule_get_info(const weft_molecule *molecule);

/* The index, from 0, of the orbital called "homo", "lumo", "homo-N" or "lumo+N" in any letter case,
 * among those of `spin`; or of the one called "N", which counts from 1 over both spins. Any
 * other name is WEFT_ERROR_SOURCE, and an orbital that is not there WEFT_ERROR_ARGUMENT. */
WEFT_API weft_status weft_molecule_find_orbital(const weft_molecule *molecule, const char *name,
                                                weft_spin spin, size_t *out_index);

#endif
