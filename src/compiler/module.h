/* What is behind a weft_module. */
#ifndef WEFT_COMPILER_MODULE_H
#define WEFT_COMPILER_MODULE_H

#include "base/chain.h"
#include "base/reference.h"
#include "compiler/wgsl/wgsl.h"

struct weft_module {
    atomic_size_t references;
    struct arena arena;
    struct source source;
    bool named, strict;
    const struct wgsl_module *wgsl;
    struct link in_cache;
};

#endif
