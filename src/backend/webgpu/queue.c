/* Submitting to a WebGPU device and waiting for it. */
#include "backend/webgpu/device.h"
#include "base/error.h"

#include <inttypes.h>

/* A caller who never waits is held back once two such backlogs are in flight. */
enum { LARGEST_BACKLOG = 32 << 20, SUBMISSION_WEIGHT = 512 << 10 };

bool webgpu_is_usable(const struct webgpu *gpu) {
    return !wgpu_is_inherited() && !gpu->lost;
}

weft_status webgpu_check_usable(const struct webgpu *gpu) {
    TRY(wgpu_check_process(WEFT_ERROR_DEVICE));
    return gpu->lost ? FAIL(WEFT_ERROR_DEVICE, "%s has been lost; open it again", gpu->id)
                     : WEFT_OK;
}

weft_status webgpu_create_buffer(struct webgpu *gpu, uint64_t size, WGPUBufferUsage usage,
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

static void limit_backlog(struct webgpu *gpu, WGPUSubmissionIndex latest, uint64_t bytes) {
    gpu->backlog += SUBMISSION_WEIGHT + bytes;
    if (gpu->backlog < LARGEST_BACKLOG)
        return;
    if (gpu->milestone)
        wgpu.DevicePoll(gpu->device, true, &gpu->milestone);
    gpu->milestone = latest;
    gpu->backlog = 0;
}

weft_status webgpu_submit_encoded(struct webgpu *gpu, WGPUCommandEncoder encoder, uint64_t bytes) {
    WGPUCommandBuffer commands = wgpu.CommandEncoderFinish(encoder, NULL);
    weft_status status = wgpu_take_error();
    if (status == WEFT_OK)
        limit_backlog(gpu, wgpu.QueueSubmitForIndex(gpu->queue, 1, &commands), bytes);
    wgpu.CommandBufferRelease(commands);
    wgpu.CommandEncoderRelease(encoder);
    return status == WEFT_OK ? wgpu_take_error() : status;
}

static weft_status run_command(struct webgpu *gpu, const struct command *command) {
    if (command->kind == COMMAND_DISPATCH)
        return webgpu_dispatch(gpu, command);
    if (command->kind == COMMAND_COPY)
        return webgpu_copy(gpu, command->copy.to, command->copy.from);
    return webgpu_zero(gpu, command->zero);
}

weft_status webgpu_submit(struct backend_device *device, const struct command *commands,
                          size_t count) {
    struct webgpu *gpu = (struct webgpu *)device;
    TRY(webgpu_check_usable(gpu));
    weft_status status = WEFT_OK;
    mutex_lock(&gpu->lock);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = run_command(gpu, &commands[i]);
    mutex_unlock(&gpu->lock);
    return status;
}

weft_status webgpu_wait(struct backend_device *device) {
    struct webgpu *gpu = (struct webgpu *)device;
    TRY(webgpu_check_usable(gpu));
    mutex_lock(&gpu->lock);
    wgpu.DevicePoll(gpu->device, true, NULL);
    gpu->backlog = gpu->milestone = 0;
    mutex_unlock(&gpu->lock);
    return wgpu_take_error();
}
