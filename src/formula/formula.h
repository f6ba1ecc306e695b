/* What a weft_formula holds. */
#ifndef WEFT_FORMULA_FORMULA_H
#define WEFT_FORMULA_FORMULA_H

#include "formula/evaluate.h"

struct weft_formula {
    struct arena arena;
    struct expression expression;
    struct evaluation_tuning tuning;
    struct kernel_cache kernels;
    struct mutex idle_lock;
    struct workspace *idle; /* as many as there have been calls at one time */
};

/* The device for host arrays when the caller names none. The caller releases it. */
weft_status formula_default_device(weft_device **out_device);

#endif
