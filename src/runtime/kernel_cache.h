/* A device's kernels, by all that they were made from. Callers who ask for the same one share it,
 * and the latest that have no users are kept. */
#ifndef WEFT_RUNTIME_KERNEL_CACHE_H
#define WEFT_RUNTIME_KERNEL_CACHE_H

#include "base/arena.h"
#include "base/chain.h"
#include "weft/kernel.h"

struct kernel_recipe {
    weft_module *module;
    weft_kernel_options options;
    bool by_value; /* see kernel_create_by_value() */
    bool indirect; /* see compile_indirect() */
    bool windowed; /* see compile_windowed() */
    uint64_t windows;
};

/* Of a recipe that has compiled. */
struct kernel_recipe recipe_copy(struct arena *arena, const struct kernel_recipe *recipe);

enum { KERNEL_BUCKETS = 256, KERNELS_KEPT = 128 };

/* All zero is empty. */
struct kernel_cache {
    struct chain buckets[KERNEL_BUCKETS];
    struct chain idle; /* the longest idle first */
    size_t idle_count;
};

/* Finds or compiles a kernel, for weft_kernel_release(). */
weft_status kernel_obtain(weft_device *device, const struct kernel_recipe *recipe,
                          weft_kernel **out_kernel);
void kernel_retain(weft_kernel *kernel);
void kernel_destroy(weft_kernel *kernel);

/* Each gives the kernel a user. */
weft_kernel *kernel_cache_find(weft_device *device, const struct kernel_recipe *recipe);
void kernel_cache_add(weft_kernel *kernel);

/* With the device's books held, retires idle kernels until no more than `kept` are left. */
void kernel_cache_shrink(weft_device *device, size_t kept);

#endif
