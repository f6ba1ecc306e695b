/* The objects behind the runtime's handles. */
#ifndef WEFT_RUNTIME_OBJECTS_H
#define WEFT_RUNTIME_OBJECTS_H

#include "backend/backend.h"
#include "base/reference.h"
#include "base/thread.h"
#include "runtime/runtime.h"

#include <stdatomic.h>

struct weft_device {
    atomic_size_t references;
    const struct backend *backend;
    struct backend_device *native;
    weft_device_info info;
    struct backend_limits limits;
    uint32_t disabled_features;
    uint64_t serial;
    struct mutex lock;
    atomic_uint generation; /* of the process that `lock` belongs to */
};

struct weft_buffer {
    weft_device *device;
    uint64_t size; /* without the padding */
    struct backend_memory memory;
};

struct weft_kernel {
    weft_device *device;
    weft_module *module;
    struct backend_kernel *native;
    weft_kernel_info info;
    weft_entry entry;
    struct arena arena; /* holds the arrays below, which have an item for each binding */
    bool *by_value;

    /* Room in which a dispatch is put together, under the device's lock. */
    struct kernel_operand *operands;
    struct backend_range *ranges;
    struct backend_memory *in_place;
    uint32_t *lengths;
};

static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

weft_status device_open_backend(const struct backend *backend, const char *which,
                                uint32_t disabled_features, weft_device **out_device);

void device_lock(weft_device *device);
void device_unlock(weft_device *device);

#endif
