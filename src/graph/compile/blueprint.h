/* A graph as steps in order, with a place in memory for everything. It touches no device. */
#ifndef WEFT_GRAPH_COMPILE_BLUEPRINT_H
#define WEFT_GRAPH_COMPILE_BLUEPRINT_H

#include "graph/compile/packing.h"
#include "graph/kernel/kernel.h"
#include "graph/product/product.h"

enum heap {
    HEAP_KEPT,    /* inputs, outputs, and the constants that a run reads */
    HEAP_FOLDING, /* what only makes those constants; freed before the next is allocated */
    HEAP_INTERMEDIATE,
    HEAP_COUNT
};

/* The memory of one tensor, or of several that take it over in turn. */
struct slot {
    struct piece piece;
    enum heap heap;
};

/* What the product's library takes: the tensors whose memory its arrays lie in. */
struct product_step {
    const struct group *group; /* of the product itself */
    uint32_t array_count;
    const struct tensor *owners[PRODUCT_OPERANDS + PRODUCT_MOST_OPERANDS];
    struct view views[PRODUCT_OPERANDS + PRODUCT_MOST_OPERANDS];
    uint32_t sum;                    /* with an epilogue, the product's place among its loads */
    const struct product_plan *plan; /* NULL without a device */
};

struct graph_step {
    const struct group *group;
    const struct fused *fused;           /* of a map, of rows, or of a product's epilogue */
    struct product_step *product;        /* or NULL */
    bool is_folded;                      /* it runs once, when the program is made */
    bool is_idle;                        /* a copy whose source is taken over in place */
    LIST(const struct tensor *) touched; /* the owners of all that it reads and writes */
    uint64_t scratch_size;
    struct slot *scratch;
};

struct blueprint {
    struct arena *arena;
    struct arena *lasting;        /* for the plans of products, which a program keeps */
    struct product_target target; /* with no device, products are assumed to need no scratch */
    weft_program_options options;

    struct tensors tensors;
    const bool *constant;
    const struct fate *fates;
    LIST(struct graph_step) steps;
    struct slot **slots; /* for each tensor that owns memory */
    uint64_t block_size;
    struct packing heaps[HEAP_COUNT];
};

enum { SCRATCH_ALIGNMENT = 256 };

/* Fills in all after the options. Fails through the arena. */
void blueprint_draw(struct blueprint *bp, const struct tensors *graph);

/* What one run takes, and what a device must offer for it. */
struct work blueprint_work(const struct blueprint *bp);

static inline struct kernel_target blueprint_kernel_target(const struct blueprint *bp) {
    return (struct kernel_target){bp->target.limits, bp->target.as_gpu};
}

/* Its parts, in their order. */

/* Takes a product into the step of a map that alone uses it, where the product's kernel can. */
void step_absorb_product(struct blueprint *bp, struct graph_step *step);

/* Makes the step of a product that stays alone. */
void step_start_product(struct blueprint *bp, struct graph_step *step);
void step_plan_product(struct blueprint *bp, struct graph_step *step);
void blueprint_place_memory(struct blueprint *bp);

#endif
