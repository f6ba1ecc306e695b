/* Copies and fills of any bytes, over an API that moves only aligned words between two buffers,
 * and fills only with zeros. The kernels of bytes.wgsl do the rest. */
#include "backend/webgpu/device.h"

#include <string.h>

extern const char webgpu_bytes_text[];

/* One launch stays within WebGPU's lowest limits on a binding and a grid. */
enum { WORKGROUP_SIZE = 256, LAUNCH_BYTES = 32 << 20 };

struct place {
    WGPUBuffer buffer;
    uint64_t offset;
};

static struct place place_of(const struct backend_range *range) {
    return (struct place){range->memory->own, range->offset};
}

static struct place past(struct place place, uint64_t bytes) {
    return (struct place){place.buffer, place.offset + bytes};
}

/* What to bind for `size` bytes, which then begin at *start. */
static struct webgpu_slot window(const struct webgpu *gpu, struct place place, uint64_t size,
                                 uint32_t *start) {
    *start = (uint32_t)(place.offset % gpu->info.binding_alignment);
    return (struct webgpu_slot){place.buffer, place.offset - *start,
                                round_up(*start + size, WEBGPU_WORD)};
}

/* Copies, or with no buffer in `from`, repeats the word. */
static weft_status run_kernel(struct webgpu_encoding *encoding, struct place to, struct place from,
                              uint64_t size, uint32_t word) {
    static const enum webgpu_binding bindings[] = {WEBGPU_UNIFORM, WEBGPU_WRITABLE,
                                                   WEBGPU_READ_ONLY};
    struct webgpu *gpu = encoding->gpu;
    struct webgpu_program *program = from.buffer ? &gpu->splice : &gpu->fill;
    size_t count = from.buffer ? 3 : 2;
    if (!program->pipeline)
        TRY(webgpu_program_build(gpu, webgpu_bytes_text, from.buffer ? "splice" : "fill", bindings,
                                 count, program));
    for (uint64_t done = 0; done < size; done += LAUNCH_BYTES) {
        struct {
            uint32_t start, size, operand, unused;
        } job = {.size = (uint32_t)MIN(size - done, LAUNCH_BYTES), .operand = word};
        struct webgpu_slot slots[3] = {{.size = sizeof job}};
        slots[1] = window(gpu, past(to, done), job.size, &job.start);
        if (from.buffer)
            slots[2] = window(gpu, past(from, done), job.size, &job.operand);
        struct webgpu_group *group;
        TRY(webgpu_group_find(gpu, &(struct webgpu_launch){program, slots, count, &job, sizeof job},
                              &group));
        uint32_t groups =
            (uint32_t)divide_up(job.start % WEBGPU_WORD + job.size, WEBGPU_WORD * WORKGROUP_SIZE);
        webgpu_encode_dispatch(encoding, group, (uint32_t[]){groups, 1, 1});
    }
    return WEFT_OK;
}

weft_status webgpu_encode_fill(struct webgpu_encoding *encoding, const struct backend_range *range,
                               uint32_t word) {
    if (word)
        return run_kernel(encoding, place_of(range), (struct place){0}, range->size, word);
    wgpu.CommandEncoderClearBuffer(webgpu_encoder(encoding), range->memory->own, range->offset,
                                   range->size);
    return WEFT_OK;
}

static weft_status write_part_of_word(struct webgpu_encoding *encoding, struct place to,
                                      const char *from, uint64_t size) {
    uint32_t word = 0;
    memcpy((char *)&word + to.offset % WEBGPU_WORD, from, size);
    return run_kernel(encoding, to, (struct place){0}, size, word);
}

/* A write of the queue's reads the host's bytes at once, and takes effect at the start of the next
 * submission, which the open encoder then ensures. */
static weft_status upload(struct webgpu_encoding *encoding, struct place to, const char *from,
                          uint64_t size) {
    uint64_t head = MIN(size, round_up(to.offset, WEBGPU_WORD) - to.offset);
    uint64_t tail = (size - head) % WEBGPU_WORD, body = size - head - tail;
    TRY(webgpu_await_bytes(encoding, from, size));
    if (body) {
        TRY(webgpu_flush(encoding, WEFT_OK));
        wgpu.QueueWriteBuffer(encoding->gpu->queue, to.buffer, to.offset + head, from + head, body);
        TRY(wgpu_take_error());
        encoding->started = true;
        webgpu_encoder(encoding);
    }
    if (head)
        TRY(write_part_of_word(encoding, to, from, head));
    return tail ? write_part_of_word(encoding, past(to, size - tail), from + size - tail, tail)
                : WEFT_OK;
}

static weft_status copy_between(struct webgpu_encoding *encoding, struct place to,
                                struct place from, uint64_t size) {
    uint64_t body = (to.offset | from.offset) % WEBGPU_WORD ? 0 : size - size % WEBGPU_WORD;
    if (body)
        wgpu.CommandEncoderCopyBufferToBuffer(webgpu_encoder(encoding), from.buffer, from.offset,
                                              to.buffer, to.offset, body);
    return body < size ? run_kernel(encoding, past(to, body), past(from, body), size - body, 0)
                       : WEFT_OK;
}

static weft_status copy_within(struct webgpu_encoding *encoding, struct place to, struct place from,
                               uint64_t size) {
    struct webgpu *gpu = encoding->gpu;
    if (!gpu->scratch)
        TRY(webgpu_create_buffer(gpu, WEBGPU_PIECE,
                                 WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc |
                                     WGPUBufferUsage_CopyDst,
                                 &gpu->scratch));
    const struct place scratch = {gpu->scratch};
    for (uint64_t done = 0; done < size; done += WEBGPU_PIECE) {
        uint64_t piece = MIN(size - done, WEBGPU_PIECE);
        TRY(copy_between(encoding, scratch, past(from, done), piece));
        TRY(copy_between(encoding, past(to, done), scratch, piece));
    }
    return WEFT_OK;
}

weft_status webgpu_encode_copy(struct webgpu_encoding *encoding, const struct backend_range *to,
                               const struct backend_range *from) {
    if (from->memory->host)
        return upload(encoding, place_of(to), range_on_host(from), to->size);
    if (to->memory->host)
        return webgpu_encode_read(encoding, range_on_host(to), from->memory->own, from->offset,
                                  to->size);
    if (to->memory == from->memory)
        return copy_within(encoding, place_of(to), place_of(from), to->size);
    return copy_between(encoding, place_of(to), place_of(from), to->size);
}

void webgpu_transfers_release(struct webgpu *gpu) {
    webgpu_program_release(gpu, &gpu->fill);
    webgpu_program_release(gpu, &gpu->splice);
    if (gpu->scratch)
        wgpu.BufferRelease(gpu->scratch);
}
