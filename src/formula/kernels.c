#include "formula/kernels.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/runtime.h"

#include <string.h>

void kernel_cache_init(struct kernel_cache *cache) {
    mutex_init(&cache->lock);
    mutex_init(&cache->compiling);
}

void kernel_cache_free(struct kernel_cache *cache) {
    for (size_t i = 0; i < FORMULA_KEPT_KERNELS; i++)
        formula_kernel_release(cache->recent[i]);
    mutex_destroy(&cache->lock);
    mutex_destroy(&cache->compiling);
}

void formula_kernel_release(struct formula_kernel *kernel) {
    if (!kernel || !reference_drop(&kernel->references))
        return;
    weft_kernel_release(kernel->kernel);
    arena_free(&kernel->arena);
    memory_free(kernel);
}

static size_t types_size(const struct call *call) {
    return call->expression->inputs.count * sizeof *call->types;
}

struct translation {
    struct arena *arena;
    const struct call *call;
    enum access access;
    const struct input_type *types;
    const struct program *program;
    const char *wgsl;
};

static void translate(void *context) {
    struct translation *job = context;
    job->types = arena_copy(job->arena, job->call->types, types_size(job->call));
    job->program = program_create(job->arena, job->call->expression, job->types, job->access);
    job->wgsl = program_to_wgsl(job->arena, job->program);
}

weft_status call_to_wgsl(const struct call *call, enum access access, char **out_wgsl) {
    struct arena arena = {0};
    struct translation job = {&arena, call, access};
    weft_status status = arena_run(&arena, translate, &job);
    if (status == WEFT_OK) {
        *out_wgsl = memory_copy(job.wgsl, strlen(job.wgsl));
        status = *out_wgsl ? WEFT_OK : FAIL_MEMORY();
    }
    arena_free(&arena);
    return status;
}

static weft_status compile(struct formula_kernel *kernel, const struct call *call) {
    struct translation job = {&kernel->arena, call, kernel->wanted_access};
    TRY(arena_run(&kernel->arena, translate, &job));
    kernel->types = job.types;
    kernel->program = job.program;
    weft_module *module;
    TRY(weft_module_create(job.wgsl, WEFT_OPTIONS(weft_module_options, .name = "<formula's WGSL>"),
                           &module));
    /* Every launch is sized from arrays that have been checked against their memory. */
    weft_status status = kernel_create_by_value(
        kernel->device, module, WEFT_OPTIONS(weft_kernel_options, .unchecked = true),
        &kernel->kernel);
    weft_module_release(module);
    return status;
}

/* Puts `kernel` first and takes a reference for the caller. The entry at `slot` makes way. */
static void use(struct kernel_cache *cache, size_t slot, struct formula_kernel *kernel) {
    for (; slot; slot--)
        cache->recent[slot] = cache->recent[slot - 1];
    cache->recent[0] = kernel;
    kernel->references++;
}

static struct formula_kernel *find(struct kernel_cache *cache, const struct call *call,
                                   const weft_device *device, enum access access) {
    struct formula_kernel *found = NULL;
    mutex_lock(&cache->lock);
    for (size_t slot = 0; !found && slot < FORMULA_KEPT_KERNELS && cache->recent[slot]; slot++) {
        struct formula_kernel *kernel = cache->recent[slot];
        if (kernel->device == device && kernel->wanted_access == access &&
            !memcmp(kernel->types, call->types, types_size(call))) {
            found = kernel;
            use(cache, slot, kernel);
        }
    }
    mutex_unlock(&cache->lock);
    return found;
}

static weft_status add(struct kernel_cache *cache, const struct call *call, weft_device *device,
                       enum access access, struct formula_kernel **out_kernel) {
    struct formula_kernel *kernel = memory_zeroed(sizeof *kernel);
    if (!kernel)
        return FAIL_MEMORY();
    atomic_init(&kernel->references, 1);
    kernel->device = device;
    kernel->wanted_access = access;
    weft_status status = compile(kernel, call);
    struct formula_kernel *dropped = kernel;
    if (status == WEFT_OK) {
        mutex_lock(&cache->lock);
        dropped = cache->recent[FORMULA_KEPT_KERNELS - 1];
        use(cache, FORMULA_KEPT_KERNELS - 1, kernel);
        cache->compilations++;
        mutex_unlock(&cache->lock);
        *out_kernel = kernel;
    }
    formula_kernel_release(dropped);
    return status;
}

weft_status kernel_cache_get(struct kernel_cache *cache, const struct call *call,
                             weft_device *device, enum access access,
                             struct formula_kernel **out_kernel) {
    *out_kernel = find(cache, call, device, access);
    if (*out_kernel)
        return WEFT_OK;
    mutex_lock(&cache->compiling);
    *out_kernel = find(cache, call, device, access);
    weft_status status = *out_kernel ? WEFT_OK : add(cache, call, device, access, out_kernel);
    mutex_unlock(&cache->compiling);
    return status;
}
