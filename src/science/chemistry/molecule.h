/* What a molecule holds. */
#ifndef WEFT_CHEMISTRY_MOLECULE_H
#define WEFT_CHEMISTRY_MOLECULE_H

#include "base/arena.h"
#include "science/chemistry/angular.h"
#include "weft/molecule.h"

/* Its functions are an angular part times the sum of weight * exp(-exponent * r^2). */
struct shell {
    weft_shell given;
    double *weights;
    /* The basis is also written as one function for each monomial of each shell. */
    uint32_t first_monomial;
    /* Which of the molecule's Gaussians each primitive is. */
    uint32_t *gaussians;
};

/* One exponent on one atom, which shells of any degree may share. */
struct gaussian {
    double exponent;
    uint32_t atom;
    uint32_t degree; /* the highest of those shells' */
};

/* An orbital's coefficients, as few as were given, so that memory follows a file's size. */
struct column {
    const struct entry {
        double value;
        uint32_t function;
    } * entries;
    uint32_t count;
};

struct weft_molecule {
    struct arena arena;
    weft_molecule_info info;
    LIST(struct shell) shells;
    LIST(struct gaussian) gaussians; /* by atom, and then by ascending exponent */
    LIST(struct column) columns;     /* one for each of info.orbitals */
    uint32_t monomial_count;
    bool restricted; /* it has no beta orbitals, so its alpha ones stand for both spins */
    struct angular angulars[MAX_DEGREE + 1];
};

/* Makes a molecule by `build`, which runs in its arena, sets its atoms and orbitals, adds its
 * shells and applies a convention. */
weft_status molecule_make(void (*build)(weft_molecule *molecule, const void *context),
                          const void *context, weft_molecule **out_molecule);

/* What no real molecule reaches. Within these, no sum or product in f64 overflows. */
#define LEAST_EXPONENT 1e-12
#define LARGEST_NUMBER 1e20

/* Keeps the shell's arrays, which are in the molecule's arena. */
void molecule_add_shell(weft_molecule *molecule, weft_shell shell);

uint64_t molecule_count_functions(const weft_molecule *molecule, struct components components);

/* Adds scale times an orbital's coefficients to `functions`. */
void column_add(const struct column *column, double scale, double *functions);

/* From a factor for each function to one for each monomial, and the transpose of that. */
void functions_to_monomials(const weft_molecule *molecule, const double *functions,
                            double *monomials);
void monomials_to_functions(const weft_molecule *molecule, const double *monomials,
                            double *functions);

/* The electrons of one spin in an orbital. */
double orbital_electrons(const weft_molecule *molecule, size_t orbital, weft_spin spin);

#endif
