/* How a fused kernel's elements are dealt to threads. */
#ifndef WEFT_GRAPH_KERNEL_TILING_H
#define WEFT_GRAPH_KERNEL_TILING_H

#include "graph/kernel/kernel.h"

/* A row is cut into parts, a part's columns go round its lanes, and each lane takes some turns. */
struct tiling {
    struct rows rows;
    uint64_t parts, turns;
    uint32_t lanes;
    uint32_t stacked; /* rows in one workgroup; it divides their count if lanes share a row */
    bool rows_inner;  /* neighbouring threads have neighbouring rows, and not columns */
    uint32_t batch;   /* the turns that are written out together; it divides their count */
};

/* Whether a row's elements stay in registers from one pass to the next. */
static inline bool tiling_holds_row(const struct tiling *tiling) {
    return tiling->batch == tiling->turns;
}

/* Without reductions, each workgroup of `lanes` threads takes one batch. */
struct tiling tiling_for(const struct kernel_target *target, const struct fused *fused);

#endif
