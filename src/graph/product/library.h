/* Handing a product to the vendor's library. */
#ifndef WEFT_GRAPH_PRODUCT_LIBRARY_H
#define WEFT_GRAPH_PRODUCT_LIBRARY_H

#include "backend/library_product.h"
#include "graph/product/problem.h"

struct library_call {
    const char *name;
    struct problem problem; /* transposed, if its result goes by columns */
    struct library_product product;
    uint64_t workspace; /* in bytes */
};

/* Whether the device has a library that takes the problem without its epilogue. */
bool library_call_make(struct library_call *call, const struct product_target *target,
                       const struct problem *problem);

#endif
