/* A product in its simplest form: as few batch axes as will do, and strides in elements. */
#ifndef WEFT_GRAPH_PRODUCT_PROBLEM_H
#define WEFT_GRAPH_PRODUCT_PROBLEM_H

#include "graph/product/product.h"

enum {
    PRODUCT_MOST_ARRAYS = PRODUCT_OPERANDS + PRODUCT_MOST_OPERANDS,
    PLACE_SCRATCH = PRODUCT_MOST_ARRAYS,
    PLACE_ALIGNMENT = 16 /* a plan knows each offset's remainder by this */
};

struct matrix {
    weft_dtype dtype;
    uint32_t place;     /* its index among the caller's places, or PLACE_SCRATCH */
    uint32_t remainder; /* of its first element's offset in bytes */
    int64_t row_stride, column_stride;
    int64_t batch_strides[WEFT_MAX_RANK];
};

/* m by k, times k by n. */
struct problem {
    weft_dtype dtype;
    uint64_t m, n, k;
    uint32_t batch_rank;
    uint64_t batch[WEFT_MAX_RANK];
    uint32_t array_count;
    struct matrix arrays[PRODUCT_MOST_ARRAYS];
    const char *epilogue;
    uint32_t panel; /* as in struct product */
    bool without_a; /* as if it were all ones */
    /* 0, or the length of the part of k that each index of the first batch axis sums. */
    uint64_t part;
};

void problem_read(struct problem *problem, const struct product *product);

/* Makes it the product of the transposes in the other order, which is the same work. */
void problem_transpose(struct problem *problem);

uint64_t problem_batch_count(const struct problem *problem);

static inline uint64_t problem_rows(const struct problem *problem, uint32_t array) {
    return array == PRODUCT_B ? problem->k : problem->m;
}

static inline uint64_t problem_columns(const struct problem *problem, uint32_t array) {
    return array == PRODUCT_A ? problem->k : problem->n;
}

/* Whether the elements of a row lie nearer to each other than those of a column. */
bool problem_runs_along_rows(const struct problem *problem, uint32_t array);

/* The bytes that an array with elements covers, counted from its first element. */
struct extent {
    uint64_t before, after;
};
struct extent problem_extent(const struct problem *problem, uint32_t array);

/* Each makes two problems of one, of which the first fills scratch memory for the second, and
 * returns the scratch memory's size. */

/* The first sums parts of k of this length, and the second adds those up. */
uint64_t problem_split(const struct problem *whole, uint64_t part, struct problem stages[2]);

/* The first copies b so that its rows are consecutive. */
uint64_t problem_pack(const struct problem *whole, struct problem stages[2]);

#endif
