/* The triangles of a cell, for each set of its corners that may be inside.
 *
 * Bit `a` of a corner's number is its coordinate along axis `a`, and bit `c` of a case says whether
 * corner `c` is inside. An edge is its lower corner plus 8 times its axis. */
#ifndef WEFT_SCIENCE_CASES_H
#define WEFT_SCIENCE_CASES_H

#include "base/common.h"

enum { CASE_COUNT = 256, CASE_MAX_TRIANGLES = 5, EDGE_BITS = 5 };

/* As marching.wgsl reads it. */
struct cell_case {
    uint32_t count;
    uint32_t triangles[CASE_MAX_TRIANGLES]; /* three edges each, anticlockwise from outside */
};

/* CASE_COUNT of them. */
const struct cell_case *cell_cases(void);

#endif
