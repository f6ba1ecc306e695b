/* Reading without waiting: into a buffer that can be mapped, and out of it at a later poll. */
#include "backend/webgpu/device.h"

#include <math.h>
#include <string.h>

enum { SMALLEST_READBACK = 4 << 10 };

static struct webgpu_readback *readback_at(struct webgpu *gpu, uint64_t number) {
    return &gpu->readbacks.ring[number % WEBGPU_READBACKS];
}

static uint64_t whole_words(const struct webgpu_readback *readback) {
    return round_up(readback->lead + readback->size, WEBGPU_WORD);
}

static weft_status await_arrivals(struct webgpu_encoding *encoding, uint64_t count) {
    struct webgpu *gpu = encoding->gpu;
    if (gpu->readbacks.arrived >= count)
        return WEFT_OK;
    TRY(webgpu_flush(encoding, WEFT_OK));
    for (struct patience patience = {INFINITY}; gpu->readbacks.arrived < count;)
        TRY(webgpu_poll(gpu, &patience));
    return WEFT_OK;
}

static weft_status enlarge(const struct webgpu *gpu, struct webgpu_readback *readback) {
    uint64_t capacity = SMALLEST_READBACK;
    while (capacity < whole_words(readback))
        capacity *= 2;
    WGPUBuffer buffer;
    TRY(webgpu_create_buffer(gpu, capacity, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst,
                             &buffer));
    if (readback->buffer)
        wgpu.BufferRelease(readback->buffer);
    readback->buffer = buffer;
    readback->capacity = capacity;
    return WEFT_OK;
}

weft_status webgpu_encode_read(struct webgpu_encoding *encoding, char *to, WGPUBuffer from,
                               uint64_t offset, uint64_t size) {
    struct webgpu *gpu = encoding->gpu;
    for (uint64_t done = 0; done < size;) {
        while (gpu->readbacks.encoded == gpu->readbacks.arrived + WEBGPU_READBACKS)
            TRY(await_arrivals(encoding, gpu->readbacks.arrived + 1));
        struct webgpu_readback *readback = readback_at(gpu, gpu->readbacks.encoded);
        readback->to = to + done;
        readback->lead = (offset + done) % WEBGPU_WORD;
        readback->size = MIN(size - done, WEBGPU_PIECE - readback->lead);
        readback->ticket = encoding->ticket;
        if (readback->capacity < whole_words(readback))
            TRY(enlarge(gpu, readback));
        wgpu.CommandEncoderCopyBufferToBuffer(webgpu_encoder(encoding), from,
                                              offset + done - readback->lead, readback->buffer, 0,
                                              whole_words(readback));
        gpu->readbacks.encoded++;
        done += readback->size;
    }
    return WEFT_OK;
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *gpu,
                      void *readback) {
    if (status == WGPUMapAsyncStatus_Success) {
        ((struct webgpu_readback *)readback)->is_mapped = true;
    } else {
        ((struct webgpu *)gpu)->failed = true;
        wgpu_record_error(WEFT_ERROR_DEVICE, message);
    }
}

void webgpu_readbacks_start(struct webgpu *gpu, bool submitted) {
    if (!submitted)
        gpu->readbacks.encoded = gpu->readbacks.submitted;
    while (gpu->readbacks.submitted < gpu->readbacks.encoded) {
        struct webgpu_readback *readback = readback_at(gpu, gpu->readbacks.submitted++);
        WGPUBufferMapCallbackInfo answer = {NULL, WGPUCallbackMode_AllowSpontaneous, on_mapped, gpu,
                                            readback};
        wgpu.BufferMapAsync(readback->buffer, WGPUMapMode_Read, 0, whole_words(readback), answer);
    }
}

/* In their order, since two may go to the same bytes. */
void webgpu_readbacks_collect(struct webgpu *gpu) {
    for (struct webgpu_readback *readback;
         (readback = readback_at(gpu, gpu->readbacks.arrived))->is_mapped;
         gpu->readbacks.arrived++) {
        const char *words =
            wgpu.BufferGetConstMappedRange(readback->buffer, 0, whole_words(readback));
        memcpy(readback->to, words + readback->lead, readback->size);
        wgpu.BufferUnmap(readback->buffer);
        readback->is_mapped = false;
    }
}

weft_status webgpu_await_bytes(struct webgpu_encoding *encoding, const void *bytes, uint64_t size) {
    struct webgpu *gpu = encoding->gpu;
    for (uint64_t count = gpu->readbacks.encoded; count > gpu->readbacks.arrived; count--) {
        const struct webgpu_readback *readback = readback_at(gpu, count - 1);
        if (ranges_overlap((uintptr_t)readback->to, readback->size, (uintptr_t)bytes, size))
            return await_arrivals(encoding, count);
    }
    return WEFT_OK;
}

uint64_t webgpu_finished_ticket(const struct webgpu *gpu) {
    uint64_t ticket = gpu->executed;
    for (uint64_t i = gpu->readbacks.arrived; i < gpu->readbacks.encoded; i++)
        ticket = MIN(ticket, gpu->readbacks.ring[i % WEBGPU_READBACKS].ticket - 1);
    return ticket;
}

void webgpu_readbacks_release(struct webgpu *gpu) {
    for (unsigned i = 0; i < WEBGPU_READBACKS; i++)
        if (gpu->readbacks.ring[i].buffer)
            wgpu.BufferRelease(gpu->readbacks.ring[i].buffer);
}
