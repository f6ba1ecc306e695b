/* An open GPU, as the files of the CUDA backend share it. */
#ifndef WEFT_BACKEND_CUDA_GPU_H
#define WEFT_BACKEND_CUDA_GPU_H

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/nvrtc.h"

struct gpu {
    const struct gpu_driver *driver;
    int handle;
    struct nvrtc compiler;
    weft_device_info info; /* its strings are below */
    struct backend_limits limits;
    char id[24], name[256], capability[24];
    struct uuid_text uuid;

    /* The primary context, which other CUDA libraries in the process use too. */
    gpu_context context;
    gpu_stream stream;
};

/* Makes the GPU's context this thread's current one, until gpu_leave() restores the host's. */
static inline weft_status gpu_enter(const struct gpu *gpu) {
    TRY(gpu_check_process(gpu->driver, WEFT_ERROR_DEVICE));
    return GPU_CALL(gpu->driver, context_push, gpu->context);
}

static inline void gpu_leave(const struct gpu *gpu) {
    gpu_context own;
    gpu->driver->context_pop(&own);
}

/* Enters and waits, so that what submitted work uses can be destroyed. Leaves no message. Returns
 * false where the driver cannot be called, and then nothing of it is left to destroy. */
bool gpu_enter_idle(const struct gpu *gpu);

weft_status gpu_compile(struct backend_device *device, const struct ir_kernel *ir,
                        struct backend_kernel **out_kernel, const char **note);
void gpu_drop_kernel(struct backend_device *device, struct backend_kernel *native);

/* Between gpu_enter() and gpu_leave(), under the device's lock. */
weft_status gpu_launch(const struct gpu *gpu, const struct command *command);

static inline gpu_address gpu_address_of(const struct backend_range *range) {
    return range->memory->handle + range->offset;
}

#endif
