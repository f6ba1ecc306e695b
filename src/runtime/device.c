#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "runtime/budget.h"
#include "runtime/debugging.h"
#include "runtime/objects.h"
#include "runtime/timeline.h"
#include "runtime/trace.h"

#include <math.h>
#include <string.h>

weft_status device_open_backend(const struct backend *backend, const char *which,
                                const struct restrictions *restrictions, weft_device **out_device) {
    static atomic_uint_fast64_t opened;
    struct debugger debugger = restrictions->debugger;
    TRY(debugging_prepare(backend, &debugger));
    TRY(trace_open());
    weft_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    weft_status status = backend->open(which, &device->native, &device->info, &device->limits);
    if (status != WEFT_OK) {
        memory_free(device);
        return status;
    }
    atomic_init(&device->references, 1);
    device->backend = backend;
    device->disabled_features = device->info.features & restrictions->disabled_features;
    device->info.features &= ~restrictions->disabled_features;
    device->serial = ++opened;
    device->generation = process_generation();
    device->timing = trace_is_on() && device->info.features & WEFT_FEATURE_TIMESTAMPS;
    shared_mutex_init(&device->transferring);
    mutex_init(&device->own_books);
    device->books = device_is_cpu(device) ? mutex_of_process() : &device->own_books;
    device->pool.budget = budget_choose(&device->info, restrictions->budget);
    device->prints.size = restrictions->print_size;
    debugging_start(device, debugger);
    if (device->timing)
        trace_device(device);
    *out_device = device;
    return WEFT_OK;
}

void device_retain(weft_device *device) {
    reference_take(&device->references);
}

static void give_back_all(weft_device *device) {
    queue_gets_past(device, queue_all_submitted(device), INFINITY);
    mutex_lock(device->books);
    kernel_cache_shrink(device, 0);
    retire_collect(device);
    pool_shrink(device, 0);
    mutex_unlock(device->books);
}

void weft_device_release(weft_device *device) {
    if (!device || !reference_drop(&device->references) || device_is_inherited(device))
        return;
    prints_free(device);
    give_back_all(device);
    timeline_free(device);
    device->backend->close(device->native);
    mutex_destroy(&device->own_books);
    shared_mutex_destroy(&device->transferring);
    memory_free(device);
}

weft_status weft_device_trim(weft_device *device) {
    REQUIRE(device);
    if (!device_is_inherited(device))
        give_back_all(device);
    return device_check(device);
}

bool device_is_inherited(const weft_device *device) {
    return !device_is_cpu(device) && device->generation != process_generation();
}

bool device_is_lost(const weft_device *device) {
    return device->queues.failed || device_is_inherited(device);
}

weft_status device_check(const weft_device *device) {
    if (!device_is_lost(device))
        return WEFT_OK;
    if (device_is_inherited(device))
        return FAIL(WEFT_ERROR_DEVICE,
                    "%s was opened before this process was forked, and a GPU's driver does not "
                    "survive that; start the process with spawn or exec, or use the CPU",
                    device->info.id);
    return FAIL(WEFT_ERROR_DEVICE, "earlier work on %s failed, so it must be opened anew: %s",
                device->info.id, device->queues.failure);
}

const weft_device_info *weft_device_get_info(const weft_device *device) {
    return device ? &device->info : NULL;
}

const char *weft_feature_name(weft_feature feature) {
    static const char *const names[] = {"f16",         "f64",       "i64",
                                        "i64-atomics", "subgroups", "timestamps"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (feature == 1u << i)
            return names[i];
    return NULL;
}

uint32_t device_vector_bytes(const weft_device *device) {
    return device->limits.vector_bytes;
}

bool device_is_cpu(const weft_device *device) {
    return device->info.kind == WEFT_DEVICE_CPU;
}

uint64_t device_serial(const weft_device *device) {
    return device->serial;
}

const struct product_library *device_product_library(weft_device *device) {
    const char *wanted = process_variable("WEFT_BLAS");
    if (!device->backend->product_library || device_is_lost(device) ||
        (wanted && !strcmp(wanted, "0")))
        return NULL;
    device_lock(device);
    const struct product_library *library = device->backend->product_library(device->native);
    device_unlock(device);
    return library;
}
