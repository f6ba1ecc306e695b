/* The Vulkan backend's table, and opening and closing a device. */
#include "backend/vulkan/device.h"
#include "base/error.h"
#include "base/memory.h"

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

static void vulkan_close(struct backend_device *native) {
    struct vulkan_device *device = vulkan_device_of(native);
    if (device->handle) {
        device->vk.DeviceWaitIdle(device->handle);
        vulkan_queues_destroy(device);
        vulkan_layouts_destroy(device);
        device->vk.DestroyDevice(device->handle, NULL);
    }
    mutex_destroy(&device->layouts.lock);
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
    return vulkan_queues_create(device);
}

static weft_status vulkan_open(const char *which, struct backend_device **out_device,
                               weft_device_info *info, struct backend_limits *limits) {
    struct vulkan_device *device = memory_zeroed(sizeof *device);
    if (!device)
        return FAIL_MEMORY();
    mutex_init(&device->layouts.lock);
    weft_status status = open_index(device, which);
    if (status != WEFT_OK) {
        vulkan_close((struct backend_device *)device);
        return device_open_failed(status, "vulkan", which);
    }
    *out_device = (struct backend_device *)device;
    *info = device->adapter.info;
    *limits = device->adapter.limits;
    limits->native = (weft_native_device){(uintptr_t)device->handle,
                                          (uintptr_t)device->queues[QUEUE_COMPUTE].handle};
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
    .bake = vulkan_bake,
    .drop_baked = vulkan_drop_baked,
    .submit = vulkan_submit,
    .wait = vulkan_wait,
    .timestamps = vulkan_timestamps,
};
