/* What a group's kernel computes, as a typed DAG of the formula language. */
#ifndef WEFT_GRAPH_KERNEL_FUSED_H
#define WEFT_GRAPH_KERNEL_FUSED_H

#include "graph/compile/fuse.h"

/* Where a value enters or leaves the DAG. */
struct terminal {
    const struct tensor *tensor;
    uint32_t node;
    bool per_row; /* it has a value for each row, and not for each element */
    bool picks;   /* a gather or concat that is computed here, and not read */
};

/* A node varies if it can differ along a row. An OP_INPUT's payload is its place in `loads`. */
struct fused {
    const struct group *group;
    struct dag dag;
    LIST(struct terminal) loads, stores;
};

/* `nodes` is scratch, with room for each of the graph's tensors. */
const struct fused *fused_create(struct arena *arena, const struct group *group,
                                 const struct fate *fates, uint32_t *nodes);

/* Whether `store` may have the memory of `source`: each thread reads there only what it writes. */
bool fused_can_overwrite(const struct fused *fused, const struct terminal *store,
                         const struct tensor *source);

#endif
