/* Choosing among weft's own kernels. The choice depends on the problem and the device alone, never
 * on a timing, so a product's bits are the same in every run. */
#ifndef WEFT_GRAPH_PRODUCT_METHOD_H
#define WEFT_GRAPH_PRODUCT_METHOD_H

#include "graph/product/kernels.h"
#include "graph/product/library.h"

struct method {
    struct tiling tiling; /* all zero for strips */
    struct strips strips;
    uint64_t part; /* 0, or k is split into parts of this length, for a second kernel to add up */
    bool packs;    /* a first kernel makes the rows of b consecutive */
};

/* It may transpose the problem, unless that is `without_a`. */
struct method method_choose(const struct product_target *target, struct problem *problem);

/* Whether a vendor's library would be sooner, even if an epilogue then needs a kernel. */
bool method_prefers_library(const struct product_target *target, const struct problem *problem,
                            bool has_epilogue);

/* The two ends of product_plan(), which tests and tuning call with a choice of their own. */
const struct product_plan *product_plan_call(struct arena *arena, const struct library_call *call);
const struct product_plan *product_plan_by(struct arena *arena, const struct product_target *target,
                                           const struct problem *problem,
                                           const struct method *method);

#endif
