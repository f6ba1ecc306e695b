/* A matrix product in the form that vendors' libraries take. */
#ifndef WEFT_BACKEND_LIBRARY_PRODUCT_H
#define WEFT_BACKEND_LIBRARY_PRODUCT_H

#include "base/common.h"

/* The first three are matrices. */
enum { LIBRARY_A, LIBRARY_B, LIBRARY_RESULT, LIBRARY_WORKSPACE, LIBRARY_RANGES };

/* Strides are in elements. */
struct library_matrix {
    weft_dtype dtype;
    bool by_columns; /* a column's elements are consecutive, not a row's; never the result's */
    int32_t stride;  /* between those, and no less than their length */
    int64_t batch_strides[2]; /* not negative */
};

/* m by k times k by n, for each index of two batch axes. No size is 0. All matrices are f32 or all
 * are f64, or else a and b are f16, which is summed in f32. */
struct library_product {
    int32_t m, n, k, batch[2];
    struct library_matrix matrices[LIBRARY_WORKSPACE];
};

struct product_library {
    const char *name;
    bool takes_f16;
    bool takes_two_axes; /* if not, batch[0] is 1 */
};

#endif
