/* Terms as a graph in which equal terms are one node. Operands come before their users, so every
 * pass is a loop over the nodes. */
#ifndef WEFT_FORMULA_DAG_H
#define WEFT_FORMULA_DAG_H

#include "base/hash.h"
#include "formula/ops.h"

struct node {
    uint16_t op;
    uint8_t dtype; /* none for a plain number, and before the inputs' types are known */
    bool varies;   /* from row to row */
    uint32_t operands[MAX_OPERANDS]; /* those that it lacks are 0 */
    uint64_t payload;
};

/* Start one as {.arena = arena}. */
struct dag {
    struct arena *arena;
    LIST(struct node) nodes;
    struct hash_index index;
};

/* The id of the node that equals `node`, which is added if it is new. */
uint32_t dag_add(struct dag *dag, struct node node);

uint32_t dag_add_constant(struct dag *dag, weft_dtype dtype, double value);
double node_constant(const struct node *node);

#endif
