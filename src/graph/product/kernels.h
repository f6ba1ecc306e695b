/* The two forms of a product's kernel. Each writes WGSL with the problem's sizes and strides in it,
 * unrolled so that the sums are in registers on every target. */
#ifndef WEFT_GRAPH_PRODUCT_KERNELS_H
#define WEFT_GRAPH_PRODUCT_KERNELS_H

#include "graph/product/problem.h"

/* Elements move in runs of this many. */
enum { RUN = 4 };

/* A workgroup brings tiles of a and b through its memory, `depth` of k at a time. */
struct tiling {
    uint32_t rows, columns, depth;        /* powers of two */
    uint32_t thread_rows, thread_columns; /* the sums of one invocation; multiples of RUN */
    uint32_t slices; /* teams that share out the depth, a multiple of RUN to each */
};

/* Each invocation reads a and b itself. This is the form for vectors, tiny matrices and CPUs. */
struct strips {
    uint32_t rows, columns; /* the sums of one invocation; its columns are `width` apart */
    uint32_t width;         /* the invocations that lie side by side in a row of the result */
    uint32_t threads;       /* in a workgroup */
    uint32_t slices;        /* invocations that share out k for the same sums; a power of two */
    bool in_lanes;          /* x runs along `width` alone, so that a CPU's loads are consecutive */
};

/* Binding i + 1 is the problem's array i, and binding 0 is a uniform that has a u32 for each: the
 * index in its binding of its first element. */
struct product_kernel {
    const char *wgsl;
    weft_grid groups;
};

static inline uint32_t tiling_threads(const struct tiling *t) {
    return t->rows / t->thread_rows * (t->columns / t->thread_columns) * t->slices;
}

/* Of workgroup memory. */
uint64_t tiling_bytes(const struct tiling *tiling, const struct problem *problem);

/* k is not 0, and a part is a multiple of the depth. */
struct product_kernel write_tiles(struct arena *arena, const struct problem *problem,
                                  const struct tiling *tiling);

struct product_kernel write_strips(struct arena *arena, const struct problem *problem,
                                   const struct strips *strips);

#endif
