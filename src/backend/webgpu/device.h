/* What the files of the WebGPU backend share. */
#ifndef WEFT_WEBGPU_DEVICE_H
#define WEFT_WEBGPU_DEVICE_H

#include "backend/backend.h"
#include "backend/webgpu/library.h"
#include "base/thread.h"

#include <stdatomic.h>

/* Of offsets and of the sizes of bindings: an allocation's padding, and the size of a vec4. */
enum { WEBGPU_GRAIN = 16 };

struct webgpu {
    const struct wgpu_adapter *adapter;
    weft_device_info info;
    char id[32], name[128], capability[128];

    WGPUDevice device;
    atomic_bool lost;

    /* Held around each use of the queue, which runs callbacks on whichever thread polls it. */
    struct mutex lock;
    WGPUQueue queue;
    WGPUBuffer readback; /* made for the first read */
    uint64_t backlog;    /* about the bytes that submissions since `milestone` hold on to */
    WGPUSubmissionIndex milestone;
};

static inline WGPUBuffer webgpu_buffer_of(const struct backend_range *range) {
    union {
        uint64_t handle;
        WGPUBuffer buffer;
    } name = {range->memory->handle};
    return name.buffer;
}

/* queue.c */

/* A device is of no use in a forked child, or once it is lost. Its objects are then left alone. */
bool webgpu_is_usable(const struct webgpu *gpu);
weft_status webgpu_check_usable(const struct webgpu *gpu);

weft_status webgpu_create_buffer(struct webgpu *gpu, uint64_t size, WGPUBufferUsage usage,
                                 WGPUBuffer *buffer);

/* Releases the encoder, and submits its commands unless a call of this thread's has failed. */
weft_status webgpu_submit_encoded(struct webgpu *gpu, WGPUCommandEncoder encoder, uint64_t bytes);

weft_status webgpu_submit(struct backend_device *device, const struct command *commands,
                          size_t count);
weft_status webgpu_wait(struct backend_device *device);

/* transfer.c. These need the lock. */

weft_status webgpu_copy(struct webgpu *gpu, struct backend_range to, struct backend_range from);
weft_status webgpu_zero(struct webgpu *gpu, struct backend_range range);

/* kernel.c */

weft_status webgpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                           struct backend_kernel **out_kernel, const char **note);
void webgpu_drop_kernel(struct backend_device *device, struct backend_kernel *dropped);

/* Needs the lock. */
weft_status webgpu_dispatch(struct webgpu *gpu, const struct command *command);

#endif
