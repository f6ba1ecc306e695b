/* What a weft_formula holds. */
#ifndef WEFT_FORMULA_FORMULA_H
#define WEFT_FORMULA_FORMULA_H

#include "formula/evaluate/workspace.h"

struct weft_formula {
    struct arena arena;
    struct expression expression;
    bool narrow; /* f32 stands in for f64 */
    bool as_gpu; /* for tests: a CPU uses the kernels and the staging of a GPU */
    struct workspaces workspaces;
};

#endif
