/* Gathering tensors into groups, each of which one kernel computes. */
#ifndef WEFT_GRAPH_COMPILE_FUSE_H
#define WEFT_GRAPH_COMPILE_FUSE_H

#include "graph/tensor.h"

/* A kernel goes over one set of elements. If it reduces, they form rows, and each member has a
 * value either for each element or for each row. A tensor that does not fuse is a group alone. */
struct group {
    const struct tensor *root;           /* its last member, in whose place it runs */
    LIST(const struct tensor *) members; /* from the last to the first */
    LIST(const struct tensor *) bound;   /* what it reads and writes in memory */
    bool has_rows;
    struct rows rows;
};

/* What fusion has decided of one tensor. */
struct fate {
    struct group *group;
    uint32_t use_count;
    bool is_output;
    bool is_stored; /* an output, or another group reads it */
};

/* Returns each tensor's fate. Members of a group agree in `constant`. A kernel has up to
 * `most_bindings`, unless one member needs more; with 0, nothing is fused. */
struct fate *tensors_fuse(const struct tensors *tensors, const bool *constant,
                          uint32_t most_bindings);

/* Whether rows are too few and too long for a workgroup each. Such a reduction ends its group, and
 * takes a second kernel to join the parts of each row. */
static inline bool rows_are_long(const struct rows *rows) {
    return rows->width > 32768 && rows->count < 256;
}

#endif
