/* Terms as a graph in which equal terms are one node. Operands come before their users, so every
 * pass is a loop over the nodes. */
#ifndef WEFT_FORMULA_DAG_H
#define WEFT_FORMULA_DAG_H

#include "base/hash.h"
#include "formula/ops.h"

/* What a reduction, or OP_COUNT, runs over. It has no padding, so it compares as a payload. */
struct reduction {
    int32_t ddof;
    int16_t axis;  /* as written: a negative one counts from the last */
    bool has_axis; /* or else all axes */
    bool keepdims;
};

struct node {
    uint16_t op;
    uint8_t dtype; /* none for a plain number, and before the inputs' types are known */
    bool varies;   /* false if it is surely the same for all elements */
    uint32_t operands[MAX_OPERANDS]; /* those past op_arity() are 0 */
    union {
        uint64_t payload;
        struct reduction reduction;
    };
};

/* Start one as {.arena = arena}. */
struct dag {
    struct arena *arena;
    LIST(struct node) nodes;
    struct hash_index index;
};

/* The id of the node that equals `node`, which is added if it is new. */
uint32_t dag_add(struct dag *dag, struct node node);

/* Takes a flag for each node, and sets those of all that the flagged nodes are made from. */
void dag_mark_operands(const struct dag *dag, bool *marked);

static inline const struct node *dag_node(const struct dag *dag, uint32_t id) {
    return &dag->nodes.items[id];
}

#endif
