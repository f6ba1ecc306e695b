/* The Vulkan backend's table: opening, closing, locking, and the release of what was in flight.
 *
 * A forked child touches nothing of a device. It may find the lock held and the lists half changed,
 * so what it releases stays allocated. */
#include "backend/vulkan/device.h"
#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>

static struct vulkan_device *own(struct backend_device *device) {
    return (struct vulkan_device *)device;
}

static void vulkan_query(struct backend_survey *survey) {
    struct vulkan_adapters found = {0};
    if (vulkan_find_adapters(&found) != WEFT_OK)
        survey_add_missing(survey, "vulkan");
    for (uint32_t index = 0; index < found.count; index++) {
        struct vulkan_adapter *adapter = ARENA_NEW(survey->arena, struct vulkan_adapter);
        if (vulkan_describe(adapter, &found, index) == WEFT_OK)
            LIST_PUSH(survey->arena, &survey->devices, adapter->info);
        else
            survey_add_missing(survey, "vulkan");
    }
}

static void reclaim(struct vulkan_device *device, uint64_t completed) {
    for (struct vulkan_kernel **link = &device->retired_kernels, *kernel; (kernel = *link);) {
        if (kernel->last_use > completed) {
            link = &kernel->next_retired;
        } else {
            *link = kernel->next_retired;
            vulkan_kernel_destroy(device, kernel);
        }
    }
    vulkan_reclaim_memory(device, completed);
}

static void unlock(struct vulkan_device *device) {
    reclaim(device, device->queue.completed);
    device->has_retired = device->retired_kernels || device->heap.retired;
    mutex_unlock(&device->lock);
}

static weft_status check_usable(const struct vulkan_device *device) {
    TRY(vulkan_check_process(device->adapter.driver, WEFT_ERROR_DEVICE));
    return vulkan_queue_check(&device->queue);
}

static void vulkan_close(struct backend_device *native) {
    struct vulkan_device *device = own(native);
    if (device->handle) {
        if (vulkan_is_forked(device->adapter.driver))
            return;
        device->vk.DeviceWaitIdle(device->handle);
        reclaim(device, UINT64_MAX);
        vulkan_drop_spare_block(device);
        vulkan_queue_destroy(device);
        device->vk.DestroyDevice(device->handle, NULL);
    }
    mutex_destroy(&device->lock);
    memory_free(device);
}

static weft_status open_index(struct vulkan_device *device, const char *which) {
    struct vulkan_adapters found;
    uint32_t index;
    TRY(vulkan_find_adapters(&found));
    TRY(device_index_read(which, "vulkan", found.count, &index));
    TRY(vulkan_describe(&device->adapter, &found, index));
    VkDevice handle;
    TRY(vulkan_create_device(&device->adapter, &handle));
    device->handle = handle;
    vulkan_load_calls(found.driver, handle, &device->vk);
    return vulkan_queue_create(device);
}

static weft_status vulkan_open(const char *which, struct backend_device **out_device,
                               weft_device_info *info, struct backend_limits *limits) {
    struct vulkan_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    mutex_init(&device->lock);
    weft_status status = open_index(device, which);
    if (status != WEFT_OK) {
        vulkan_close((struct backend_device *)device);
        return device_open_failed(status, "vulkan", which);
    }
    *out_device = (struct backend_device *)device;
    *info = device->adapter.info;
    *limits = device->adapter.limits;
    return WEFT_OK;
}

static weft_status vulkan_alloc(struct backend_device *native, uint64_t size,
                                struct backend_memory *memory) {
    struct vulkan_device *device = own(native);
    TRY(check_usable(device));
    mutex_lock(&device->lock);
    weft_status status = vulkan_allocate(device, size, memory);
    unlock(device);
    if (status != WEFT_OK)
        error_set("cannot allocate %" PRIu64 " bytes on %s: %s", size, device->adapter.id,
                  weft_last_error());
    return status;
}

static void vulkan_free(struct backend_device *native, struct backend_memory *memory) {
    struct vulkan_device *device = own(native);
    if (vulkan_is_forked(device->adapter.driver))
        return;
    mutex_lock(&device->lock);
    vulkan_retire_memory(device, memory);
    unlock(device);
}

static weft_status vulkan_compile(struct backend_device *native, const struct ir_kernel *ir,
                                  struct backend_kernel **out_kernel, const char **note) {
    struct vulkan_kernel *kernel;
    TRY(check_usable(own(native)));
    TRY(vulkan_kernel_create(own(native), ir, &kernel));
    *out_kernel = (struct backend_kernel *)kernel;
    *note = NULL;
    return WEFT_OK;
}

static void vulkan_drop_kernel(struct backend_device *native, struct backend_kernel *dropped) {
    struct vulkan_device *device = own(native);
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)dropped;
    if (vulkan_is_forked(device->adapter.driver))
        return;
    mutex_lock(&device->lock);
    kernel->next_retired = device->retired_kernels;
    device->retired_kernels = kernel;
    unlock(device);
}

static weft_status vulkan_submit(struct backend_device *native, const struct command *commands,
                                 size_t count) {
    struct vulkan_device *device = own(native);
    TRY(check_usable(device));
    mutex_lock(&device->lock);
    weft_status status = vulkan_run(device, commands, count);
    unlock(device);
    return status;
}

static weft_status vulkan_wait(struct backend_device *native) {
    struct vulkan_device *device = own(native);
    TRY(check_usable(device));
    TRY(vulkan_await(device, device->queue.submitted));
    if (device->has_retired) {
        mutex_lock(&device->lock);
        unlock(device);
    }
    return WEFT_OK;
}

const struct backend vulkan_backend = {
    .name = "vulkan",
    .query = vulkan_query,
    .open = vulkan_open,
    .close = vulkan_close,
    .alloc = vulkan_alloc,
    .free = vulkan_free,
    .compile = vulkan_compile,
    .drop_kernel = vulkan_drop_kernel,
    .submit = vulkan_submit,
    .wait = vulkan_wait,
};
