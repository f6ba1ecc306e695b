/* Copies of any bytes, over an API that moves only aligned words. */
#include "backend/webgpu/device.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum { WORD = 4, CHUNK = 8 << 20 };

static WGPUCommandEncoder begin(const struct webgpu *gpu) {
    return wgpu.DeviceCreateCommandEncoder(gpu->device, NULL);
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *mapped,
                      void *unused) {
    (void)unused;
    *(bool *)mapped = status == WGPUMapAsyncStatus_Success;
    if (status != WGPUMapAsyncStatus_Success)
        wgpu_record_error(WEFT_ERROR_DEVICE, message);
}

/* The words round the bytes must fit in a chunk. */
static weft_status read_chunk(struct webgpu *gpu, char *to, WGPUBuffer from, uint64_t offset,
                              uint64_t size) {
    uint64_t lead = offset % WORD, whole = round_up(lead + size, WORD);
    WGPUCommandEncoder encoder = begin(gpu);
    wgpu.CommandEncoderCopyBufferToBuffer(encoder, from, offset - lead, gpu->readback, 0, whole);
    TRY(webgpu_submit_encoded(gpu, encoder, 0));
    bool mapped = false;
    WGPUBufferMapCallbackInfo answer = {NULL, WGPUCallbackMode_AllowSpontaneous, on_mapped,
                                        &mapped};
    wgpu.BufferMapAsync(gpu->readback, WGPUMapMode_Read, 0, whole, answer);
    while (!mapped) {
        TRY(wgpu_take_error());
        wgpu.DevicePoll(gpu->device, true, NULL);
    }
    memcpy(to, (const char *)wgpu.BufferGetConstMappedRange(gpu->readback, 0, whole) + lead, size);
    wgpu.BufferUnmap(gpu->readback);
    return wgpu_take_error();
}

static weft_status read_bytes(struct webgpu *gpu, char *to, WGPUBuffer from, uint64_t offset,
                              uint64_t size) {
    if (!gpu->readback)
        TRY(webgpu_create_buffer(
            gpu, CHUNK + WORD, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, &gpu->readback));
    for (uint64_t done = 0; done < size; done += CHUNK)
        TRY(read_chunk(gpu, to + done, from, offset + done, MIN(size - done, CHUNK)));
    return WEFT_OK;
}

/* With no `from`, writes zeros. A write of the queue's takes effect with the next submission. */
static weft_status write_words(struct webgpu *gpu, WGPUBuffer to, uint64_t offset, const char *from,
                               uint64_t size) {
    WGPUCommandEncoder encoder = begin(gpu);
    if (from)
        wgpu.QueueWriteBuffer(gpu->queue, to, offset, from, size);
    else
        wgpu.CommandEncoderClearBuffer(encoder, to, offset, size);
    return webgpu_submit_encoded(gpu, encoder, size);
}

static weft_status write_part_of_word(struct webgpu *gpu, WGPUBuffer to, uint64_t offset,
                                      const char *from, uint64_t size) {
    static const char zeros[WORD];
    char word[WORD];
    uint64_t lead = offset % WORD;
    TRY(read_bytes(gpu, word, to, offset - lead, WORD));
    memcpy(word + lead, from ? from : zeros, size);
    return write_words(gpu, to, offset - lead, word, WORD);
}

static weft_status write_bytes(struct webgpu *gpu, WGPUBuffer to, uint64_t offset, const char *from,
                               uint64_t size) {
    for (uint64_t done = 0, step; done < size; done += step) {
        uint64_t at = offset + done, left = size - done;
        const char *bytes = from ? from + done : NULL;
        if (at % WORD || left < WORD) {
            step = MIN(left, WORD - at % WORD);
            TRY(write_part_of_word(gpu, to, at, bytes, step));
        } else {
            step = MIN(left - left % WORD, from ? CHUNK : UINT64_MAX);
            TRY(write_words(gpu, to, at, bytes, step));
        }
    }
    return WEFT_OK;
}

/* WebGPU copies neither odd bytes nor within one buffer. */
static weft_status copy_through_host(struct webgpu *gpu, struct backend_range to,
                                     struct backend_range from) {
    char *bytes = memory_alloc(from.size);
    if (!bytes)
        return FAIL_MEMORY();
    weft_status status = read_bytes(gpu, bytes, webgpu_buffer_of(&from), from.offset, from.size);
    if (status == WEFT_OK)
        status = write_bytes(gpu, webgpu_buffer_of(&to), to.offset, bytes, to.size);
    memory_free(bytes);
    return status;
}

weft_status webgpu_copy(struct webgpu *gpu, struct backend_range to, struct backend_range from) {
    if (!from.memory)
        return write_bytes(gpu, webgpu_buffer_of(&to), to.offset, range_on_host(&from), to.size);
    if (!to.memory)
        return read_bytes(gpu, range_on_host(&to), webgpu_buffer_of(&from), from.offset, to.size);
    if (to.memory == from.memory || (to.offset | from.offset | to.size) % WORD)
        return copy_through_host(gpu, to, from);
    WGPUCommandEncoder encoder = begin(gpu);
    wgpu.CommandEncoderCopyBufferToBuffer(encoder, webgpu_buffer_of(&from), from.offset,
                                          webgpu_buffer_of(&to), to.offset, to.size);
    return webgpu_submit_encoded(gpu, encoder, 0);
}

weft_status webgpu_zero(struct webgpu *gpu, struct backend_range range) {
    return write_bytes(gpu, webgpu_buffer_of(&range), range.offset, NULL, range.size);
}
