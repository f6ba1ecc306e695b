/* Timestamps, which standard WebGPU takes only at the ends of a pass. */
#include "backend/webgpu/device.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum { SET_SIZE = 4096 }; /* the most that WebGPU allows */

struct timestamps {
    WGPUBuffer ticks;
    WGPUQuerySet sets[];
};

weft_status webgpu_timestamps_create(const struct webgpu *gpu, struct backend_memory *memory) {
    size_t count = divide_up(memory->size, SET_SIZE);
    struct timestamps *own = memory_alloc(sizeof *own + count * sizeof(WGPUQuerySet));
    if (!own)
        return FAIL_MEMORY();
    weft_status status =
        webgpu_create_buffer(gpu, memory->size * sizeof(uint64_t),
                             WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, &own->ticks);
    if (status != WEFT_OK) {
        memory_free(own);
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        WGPUQuerySetDescriptor descriptor = {
            .type = WGPUQueryType_Timestamp,
            .count = (uint32_t)MIN(memory->size - i * SET_SIZE, SET_SIZE)};
        own->sets[i] = wgpu.DeviceCreateQuerySet(gpu->device, &descriptor);
    }
    memory->own = own;
    if ((status = wgpu_take_error()) != WEFT_OK)
        webgpu_timestamps_release(gpu, memory);
    return status;
}

void webgpu_timestamps_release(const struct webgpu *gpu, struct backend_memory *memory) {
    struct timestamps *own = memory->own;
    if (!gpu->lost) {
        for (size_t i = 0; i < divide_up(memory->size, SET_SIZE); i++)
            wgpu.QuerySetRelease(own->sets[i]);
        wgpu.BufferRelease(own->ticks);
    }
    memory_free(own);
}

void webgpu_encode_timestamp(struct webgpu_encoding *encoding, const struct backend_memory *memory,
                             uint32_t index) {
    const struct timestamps *own = memory->own;
    WGPUComputePassTimestampWrites writes = {own->sets[index / SET_SIZE],
                                             WGPU_QUERY_SET_INDEX_UNDEFINED, index % SET_SIZE};
    encoding->pass = wgpu.CommandEncoderBeginComputePass(
        webgpu_encoder(encoding), &(WGPUComputePassDescriptor){.timestampWrites = &writes});
    webgpu_encoder(encoding);
}

/* The ticks arrive where their seconds will be. */
static weft_status read_seconds(struct webgpu_encoding *encoding, const struct timestamps *own,
                                uint32_t count, double *seconds) {
    struct webgpu *gpu = encoding->gpu;
    uint64_t tick, origin = 0, size = count * sizeof tick;
    for (uint32_t first = 0; first < count; first += SET_SIZE)
        wgpu.CommandEncoderResolveQuerySet(webgpu_encoder(encoding), own->sets[first / SET_SIZE], 0,
                                           MIN(count - first, SET_SIZE), own->ticks,
                                           first * sizeof tick);
    TRY(webgpu_encode_read(encoding, (char *)seconds, own->ticks, 0, size));
    TRY(webgpu_await_bytes(encoding, seconds, size));
    double period = 1e-9 * wgpu.QueueGetTimestampPeriod(gpu->queue);
    for (uint32_t i = 0; i < count; i++) {
        memcpy(&tick, &seconds[i], sizeof tick);
        origin = i ? origin : tick;
        seconds[i] = (double)(int64_t)(tick - origin) * period;
    }
    return WEFT_OK;
}

weft_status webgpu_timestamps(struct backend_device *device, const struct backend_memory *memory,
                              uint32_t count, double *seconds) {
    struct webgpu *gpu = (struct webgpu *)device;
    struct webgpu_encoding encoding = {gpu, .ticket = UINT64_MAX}; /* which holds no wait back */
    TRY(webgpu_check_usable(gpu));
    mutex_lock(&gpu->lock);
    weft_status status =
        webgpu_finish(&encoding, read_seconds(&encoding, memory->own, count, seconds));
    mutex_unlock(&gpu->lock);
    return status;
}
