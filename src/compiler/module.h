/* What is behind a weft_module. */
#ifndef WEFT_COMPILER_MODULE_H
#define WEFT_COMPILER_MODULE_H

#include "compiler/wgsl/wgsl.h"

#include <stdatomic.h>

struct weft_module {
    atomic_uint references;
    struct arena arena;
    struct source source;
    const struct wgsl_module *wgsl;
};

#endif
