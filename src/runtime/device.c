#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "runtime/objects.h"

weft_status device_open_backend(const struct backend *backend, const char *which,
                                uint32_t disabled_features, weft_device **out_device) {
    static atomic_uint_fast64_t opened;
    weft_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    weft_status status = backend->open(which, &device->native, &device->info, &device->limits);
    if (status != WEFT_OK) {
        memory_free(device);
        return status;
    }
    atomic_init(&device->references, 1);
    atomic_init(&device->generation, process_generation());
    mutex_init(&device->lock);
    device->backend = backend;
    device->disabled_features = device->info.features & disabled_features;
    device->info.features &= ~disabled_features;
    device->serial = ++opened;
    *out_device = device;
    return WEFT_OK;
}

void device_retain(weft_device *device) {
    reference_take(&device->references);
}

void weft_device_release(weft_device *device) {
    if (!device || !reference_drop(&device->references))
        return;
    device->backend->close(device->native);
    mutex_destroy(&device->lock);
    memory_free(device);
}

/* A forked child may find the lock held by a thread that it does not have, so the first of its
 * threads to come here makes the lock anew. */
void device_lock(weft_device *device) {
    enum { RENEWING = 0 };
    unsigned now = process_generation();
    for (unsigned seen; (seen = device->generation) != now;)
        if (seen != RENEWING &&
            atomic_compare_exchange_strong(&device->generation, &seen, RENEWING)) {
            mutex_init(&device->lock);
            device->generation = now;
        }
    mutex_lock(&device->lock);
}

void device_unlock(weft_device *device) {
    mutex_unlock(&device->lock);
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

bool device_is_cpu(const weft_device *device) {
    return device->info.kind == WEFT_DEVICE_CPU;
}

uint64_t device_serial(const weft_device *device) {
    return device->serial;
}

weft_status weft_device_wait(weft_device *device) {
    REQUIRE(device);
    return device->backend->wait(device->native);
}
