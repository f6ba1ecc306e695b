/* Running a formula's kernel over a call's rows, in as many launches as that takes. */
#ifndef WEFT_FORMULA_EVALUATE_H
#define WEFT_FORMULA_EVALUATE_H

#include "formula/kernels.h"
#include "formula/workspace.h"

/* All zero is what users get. The rest lets tests reach every path with small arrays on a CPU. */
struct evaluation_tuning {
    bool as_gpu;       /* use the kernels and the staging of a GPU */
    uint64_t max_rows; /* in one launch */
    uint32_t max_bindings;
};

struct evaluator {
    weft_device *device;
    struct evaluation_tuning tuning;
    struct kernel_cache *kernels;
    struct workspace *workspace; /* with its call bound */
};

enum access evaluator_access(const struct evaluator *evaluator);

/* The call's memory has been checked. */
weft_status evaluator_run(const struct evaluator *evaluator);

#endif
