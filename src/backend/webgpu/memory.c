/* Buffers and staging on WebGPU. */
#include "base/memory.h"
#include "backend/webgpu/device.h"
#include "base/error.h"

#include <inttypes.h>

weft_status webgpu_create_buffer(const struct webgpu *gpu, uint64_t size, WGPUBufferUsage usage,
                                 WGPUBuffer *buffer) {
    uint64_t largest = gpu->adapter->limits.maxBufferSize;
    TRY(webgpu_check_usable(gpu));
    if (size > largest)
        return FAIL(WEFT_ERROR_MEMORY, "its largest buffer has %" PRIu64 " bytes", largest);
    WGPUBufferDescriptor descriptor = {.usage = usage, .size = size};
    WGPUBuffer made = wgpu.DeviceCreateBuffer(gpu->device, &descriptor);
    weft_status status = wgpu_take_error();
    if (status == WEFT_OK)
        *buffer = made;
    else
        wgpu.BufferRelease(made);
    return status;
}

weft_status webgpu_alloc(struct backend_device *device, struct backend_memory *memory) {
    struct webgpu *gpu = (struct webgpu *)device;
    WGPUBuffer buffer;
    switch (memory->kind) {
    case MEMORY_DEVICE:
        TRY(webgpu_create_buffer(gpu, memory->size,
                                 WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                                     WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst,
                                 &buffer));
        memory->own = buffer;
        memory->handle = (uintptr_t)buffer;
        return WEFT_OK;
    case MEMORY_STAGING:
        memory->host = memory_aligned(memory->size);
        return memory->host ? WEFT_OK : FAIL_MEMORY();
    case MEMORY_TIMESTAMPS:
        return webgpu_timestamps_create(gpu, memory);
    default:
        return FAIL(WEFT_ERROR_UNSUPPORTED, "%s cannot use %s", gpu->id,
                    memory->kind == MEMORY_WRAPPED ? "host memory in place"
                                                   : "another library's memory");
    }
}

void webgpu_free(struct backend_device *device, struct backend_memory *memory) {
    struct webgpu *gpu = (struct webgpu *)device;
    if (memory->kind == MEMORY_STAGING) {
        memory_free(memory->host);
    } else if (memory->kind == MEMORY_TIMESTAMPS) {
        webgpu_timestamps_release(gpu, memory);
    } else {
        webgpu_groups_forget(gpu, memory->own);
        if (gpu->lost)
            return;
        /* A baked batch may still name it, and that must not keep its bytes. */
        wgpu.BufferDestroy(memory->own);
        wgpu.BufferRelease(memory->own);
    }
}
