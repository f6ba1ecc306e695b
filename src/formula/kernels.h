/* A formula's compiled kernels, of which it keeps the most recently used. */
#ifndef WEFT_FORMULA_KERNELS_H
#define WEFT_FORMULA_KERNELS_H

#include "base/reference.h"
#include "base/thread.h"
#include "formula/call.h"
#include "weft/kernel.h"

enum { FORMULA_KEPT_KERNELS = 16 };

struct formula_kernel {
    atomic_size_t references;
    struct arena arena;
    weft_device *device; /* the kernel keeps it open */
    enum access wanted_access;
    const struct input_type *types;
    const struct program *program;
    weft_kernel *kernel;
};

struct kernel_cache {
    struct mutex lock;
    struct mutex compiling; /* so that threads that miss together compile once */
    struct formula_kernel *recent[FORMULA_KEPT_KERNELS]; /* the latest first, then NULLs */
    uint64_t compilations;
};

/* Starts from all zero. */
void kernel_cache_init(struct kernel_cache *cache);
void kernel_cache_free(struct kernel_cache *cache);

/* Finds or compiles the kernel for a call. It lives until it is released, kept or not. */
weft_status kernel_cache_get(struct kernel_cache *cache, const struct call *call,
                             weft_device *device, enum access access,
                             struct formula_kernel **out_kernel);

/* Accepts NULL. */
void formula_kernel_release(struct formula_kernel *kernel);

/* The text that kernel_cache_get() would compile, for memory_free(). */
weft_status call_to_wgsl(const struct call *call, enum access access, char **out_wgsl);

#endif
