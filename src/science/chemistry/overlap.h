/* How far a molecule's orbitals are from orthonormal. */
#ifndef WEFT_CHEMISTRY_OVERLAP_H
#define WEFT_CHEMISTRY_OVERLAP_H

#include "science/chemistry/molecule.h"

struct misfit {
    double error;   /* about the largest norm of a row of C'SC - I, for either spin */
    size_t orbital; /* that row */
};

/* It multiplies that matrix by a few random vectors, so it stores neither S nor C'SC, and takes no
 * longer than to read C and to compute S once. It runs in the molecule's arena. */
struct misfit measure_misfit(weft_molecule *molecule);

#endif
