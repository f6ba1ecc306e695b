/* The kernels that graphs generate. Shapes are constants in them and places are not, so equal work
 * anywhere in a graph has equal text. They index only within their bindings. */
#ifndef WEFT_GRAPH_KERNEL_KERNEL_H
#define WEFT_GRAPH_KERNEL_KERNEL_H

#include "graph/kernel/fused.h"
#include "plan/limits.h"

struct kernel_target {
    const struct limits *limits;
    bool as_gpu;
};

struct graph_kernel {
    const char *wgsl;
    weft_grid grid;
    /* By the number of the binding: the owner of its memory, or NULL for the step's scratch. */
    const struct tensor *const *bindings;
    uint32_t binding_count;
};

/* For a group without rows. */
struct graph_kernel write_map_kernel(struct arena *arena, const struct kernel_target *target,
                                     const struct fused *fused);

/* Writes one kernel, or two for long rows, and returns how many. */
uint32_t write_row_kernels(struct arena *arena, const struct kernel_target *target,
                           const struct fused *fused, struct graph_kernel *out_kernels);

/* The bytes of scratch that those need. */
uint64_t fused_scratch_size(const struct kernel_target *target, const struct fused *fused);

struct graph_kernel write_scatter(struct arena *arena, const struct kernel_target *target,
                                  const struct tensor *scatter);

/* A map with one store as the epilogue of a product, which is its load number `sum`. The other
 * loads are the operands, in their order. */
const char *write_epilogue(struct arena *arena, const struct fused *fused, uint32_t sum);

#endif
