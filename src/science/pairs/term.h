/* What a kernel computes for each pair: the typed formula, rewritten for speed. */
#ifndef WEFT_PAIRS_TERM_H
#define WEFT_PAIRS_TERM_H

#include "plan/work.h"
#include "science/pairs/problem.h"

/* The graph is a typed formula's, with these differences in the payloads:
 *
 *   OP_INPUT      a field, or where the formula has r, its square.
 *   OP_PARAMETER  its index among the parameters. It has no operand.
 *   OP_SQRT       with SQRT_INVERTED, one over the root, to within 2 ulp. */
enum { SQRT_INVERTED = 1 };

struct term {
    weft_dtype real;
    struct dag dag;
    LIST(uint8_t) depends; /* for each node */
    /* A pair's value is their product. The factor is the same for a whole row, so a sum is
     * multiplied by it once; for a matrix it is 1. */
    uint32_t factor, value;
    LIST(weft_dtype) parameters;
    LIST(uint64_t) elements; /* the parameters' values, as the uniform holds them */

    uint32_t features;
    uint32_t costly_nodes;
    double operations[OPERATION_KINDS]; /* for each pair */
};

/* Fails through the arena. */
void term_init(struct arena *arena, struct term *term, const struct problem *problem,
               weft_dtype real);

/* A flag for each node that `root` is made from. */
bool *term_mark(const struct term *term, uint32_t root);

#endif
