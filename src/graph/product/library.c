#include "graph/product/library.h"

#include "base/dtype.h"
#include "runtime/runtime.h"

/* Consecutive lines of `length`, `count` of them. */
static bool lies_in_lines(int64_t step, uint64_t length, int64_t stride, uint64_t count,
                          struct library_matrix *matrix) {
    stride = count == 1 ? (int64_t)length : stride;
    matrix->stride = (int32_t)stride;
    return (step == 1 || length == 1) && stride >= (int64_t)length && stride <= INT32_MAX;
}

static bool describe(const struct problem *p, uint32_t array, struct library_matrix *matrix) {
    const struct matrix *own = &p->arrays[array];
    uint64_t rows = problem_rows(p, array), columns = problem_columns(p, array);
    *matrix = (struct library_matrix){own->dtype};
    for (uint32_t axis = 0; axis < p->batch_rank; axis++)
        if ((matrix->batch_strides[2 - p->batch_rank + axis] = own->batch_strides[axis]) < 0)
            return false;
    if (lies_in_lines(own->column_stride, columns, own->row_stride, rows, matrix))
        return true;
    matrix->by_columns = true;
    return array != PRODUCT_RESULT &&
           lies_in_lines(own->row_stride, rows, own->column_stride, columns, matrix);
}

static bool has_library_types(const struct problem *p) {
    weft_dtype a = p->arrays[PRODUCT_A].dtype, result = p->arrays[PRODUCT_RESULT].dtype;
    return dtype_is_float(p->dtype) && a == p->arrays[PRODUCT_B].dtype &&
           (result == a || result == p->dtype);
}

static bool describe_all(const struct problem *p, struct library_product *product) {
    if (!has_library_types(p) || p->batch_rank > 2 || !p->k ||
        (p->m | p->n | p->k | problem_batch_count(p)) > INT32_MAX)
        return false;
    *product = (struct library_product){(int32_t)p->m, (int32_t)p->n, (int32_t)p->k, {1, 1}};
    for (uint32_t axis = 0; axis < p->batch_rank; axis++)
        product->batch[2 - p->batch_rank + axis] = (int32_t)p->batch[axis];
    return describe(p, PRODUCT_A, &product->matrices[LIBRARY_A]) &&
           describe(p, PRODUCT_B, &product->matrices[LIBRARY_B]) &&
           describe(p, PRODUCT_RESULT, &product->matrices[LIBRARY_RESULT]);
}

/* cuBLAS needs it only to split a long k under a small result. */
static uint64_t workspace_for(const struct product_target *target, const struct problem *p) {
    enum { MOST_BYTES = 4 << 20, MOST_PARTS = 16, LONG_K = 1024 };
    uint64_t part = p->m * p->n * problem_batch_count(p) * weft_dtype_size(p->dtype);
    if (device_is_cpu(target->device) || p->k < LONG_K || 2 * part > MOST_BYTES)
        return 0;
    return round_up(MIN(MOST_PARTS * part, MOST_BYTES), 1 << 16);
}

bool library_call_make(struct library_call *call, const struct product_target *target,
                       const struct problem *problem) {
    struct problem *p = &call->problem;
    *p = *problem;
    p->epilogue = NULL;
    if (!problem_runs_along_rows(p, PRODUCT_RESULT))
        problem_transpose(p);
    if (target->own_kernels || p->panel || !describe_all(p, &call->product))
        return false;
    const struct product_library *library = device_product_library(target->device);
    if (!library)
        return false;
    call->name = library->name;
    call->workspace = workspace_for(target, p);
    return (library->takes_f16 || p->arrays[PRODUCT_A].dtype != WEFT_F16) &&
           (library->takes_two_axes || p->batch_rank < 2);
}
