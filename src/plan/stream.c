#include "plan/stream_layout.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/pool.h"

#include <stdatomic.h>
#include <string.h>

/* What one thread moves at a time, and the least that is worth waking it for. */
enum { PIECE_BYTES = 128 << 10, CHEAPER_THAN_A_COPY = 4 << 10 };

struct block {
    weft_buffer *buffer;  /* a GPU's */
    weft_buffer *staging; /* the same slots, where the host can reach them */
    char *host;
};

struct flow {
    struct job *job;
    const struct stream *stream;
    struct stream_shape shape;
    struct block blocks[STREAM_MAX_DEPTH];
    bool writes_callers;
};

/* Bytes of an array. */
struct part {
    uint64_t start, size;
};

static struct part part_of(const struct stream *stream, const struct stream_array *array,
                           struct stream_chunk chunk) {
    uint64_t size = array->size ? array->size : stream->rows * array->row_size;
    uint64_t start = chunk.first * array->row_size;
    uint64_t end = MIN(start + chunk.rows * array->row_size + array->halo, size);
    start = MIN(start - MIN(start, array->halo), end);
    return (struct part){start, end - start};
}

static struct stream_chunk chunk_at(const struct flow *flow, uint64_t index) {
    uint64_t first = index * flow->shape.chunk_rows;
    return (struct stream_chunk){index, first,
                                 MIN(flow->shape.chunk_rows, flow->stream->rows - first)};
}

static bool is_staged(const struct flow *flow, const struct stream_array *array) {
    return stream_is_staged(flow->stream, array, flow->job->on_cpu);
}

static const struct block *block_of(const struct flow *flow, struct stream_chunk chunk) {
    return &flow->blocks[chunk.index % flow->shape.depth];
}

/* One chunk on its way between the arrays and its block, with each array cut into as many pieces.
 */
struct move {
    const struct flow *flow;
    struct stream_chunk chunk;
    bool inward;
    uint64_t pieces;
    _Atomic uint64_t next;
};

static bool is_moved(const struct flow *flow, const struct stream_array *array, bool inward) {
    return (inward ? array->read : array->written) && is_staged(flow, array);
}

static void move_piece(const struct move *move, uint32_t index, uint64_t piece) {
    const struct stream *stream = move->flow->stream;
    const struct stream_array *array = &stream->arrays[index];
    struct part part = part_of(stream, array, move->chunk);
    uint64_t unit = array->host ? 1 : array->row_size, units = part.size / unit;
    uint64_t share = divide_up(units, move->pieces);
    share = share > CACHE_LINE ? round_up(share, CACHE_LINE) : share;
    if (piece * share >= units)
        return;
    uint64_t first = part.start / unit + piece * share, count = MIN(share, units - piece * share);
    char *staged = block_of(move->flow, move->chunk)->host + array->slot + piece * share * unit;
    if (array->host && move->inward)
        memcpy(staged, (char *)array->host + first, count);
    else if (array->host)
        memcpy((char *)array->host + first, staged, count);
    else if (move->inward)
        stream->fill(stream->context, index, first, count, staged);
    else
        stream->drain(stream->context, index, first, count, staged);
}

static void move_pieces(void *context, unsigned worker) {
    (void)worker;
    struct move *move = context;
    const struct stream *stream = move->flow->stream;
    for (uint64_t item; (item = move->next++) < move->pieces * stream->array_count;) {
        uint32_t index = (uint32_t)(item / move->pieces);
        if (is_moved(move->flow, &stream->arrays[index], move->inward))
            move_piece(move, index, item % move->pieces);
    }
}

static void move_chunk(const struct flow *flow, struct stream_chunk chunk, bool inward) {
    uint64_t bytes = 0, largest = 0;
    for (uint32_t i = 0; i < flow->stream->array_count; i++) {
        const struct stream_array *array = &flow->stream->arrays[i];
        uint64_t size =
            is_moved(flow, array, inward) ? part_of(flow->stream, array, chunk).size : 0;
        bytes += size;
        largest = MAX(largest, size);
    }
    struct move move = {flow, chunk, inward, divide_up(largest, PIECE_BYTES)};
    if (bytes)
        pool_run((unsigned)MIN(bytes / PIECE_BYTES, POOL_MAX_THREADS), move_pieces, &move);
}

static weft_status transfer(const struct flow *flow, struct stream_chunk chunk, bool inward) {
    const struct block *block = block_of(flow, chunk);
    weft_buffer *to = inward ? block->buffer : block->staging;
    weft_buffer *from = inward ? block->staging : block->buffer;
    uint64_t start = 0, end = 0;
    for (uint32_t i = 0; block->buffer && i < flow->stream->array_count; i++) {
        const struct stream_array *array = &flow->stream->arrays[i];
        if (!is_moved(flow, array, inward))
            continue;
        /* Neighbouring slots go in one copy. */
        if (array->slot < end || array->slot > end + CHEAPER_THAN_A_COPY) {
            TRY(weft_buffer_copy(to, start, from, start, end - start));
            start = end = array->slot;
        }
        start = start == end ? array->slot : start;
        end = array->slot + part_of(flow->stream, array, chunk).size;
    }
    return end > start ? weft_buffer_copy(to, start, from, start, end - start) : WEFT_OK;
}

static void bind_parts(const struct flow *flow, struct stream_chunk chunk) {
    const struct block *block = block_of(flow, chunk);
    for (uint32_t i = 0; i < flow->stream->array_count; i++) {
        struct stream_array *array = &flow->stream->arrays[i];
        struct part part = part_of(flow->stream, array, chunk);
        array->start = part.start;
        array->operand = (struct kernel_operand){.size = part.size};
        if (!is_staged(flow, array)) {
            array->operand.host = (char *)array->host + part.start;
        } else if (flow->job->on_cpu) {
            array->operand.host = block->host + array->slot;
        } else {
            array->operand.buffer = block->buffer;
            array->operand.offset = array->slot;
        }
    }
}

static void note_written(const struct flow *flow, uint64_t rows) {
    const struct stream *stream = flow->stream;
    if (flow->writes_callers)
        job_wrote(flow->job, rows, stream->rows, stream->row_name ? stream->row_name : "rows");
}

static weft_status send(const struct flow *flow, struct stream_chunk chunk) {
    move_chunk(flow, chunk, true);
    TRY(transfer(flow, chunk, true));
    bind_parts(flow, chunk);
    if (flow->job->on_cpu)
        note_written(flow, chunk.first);
    TRY(flow->stream->launch(flow->stream->context, chunk));
    return transfer(flow, chunk, false);
}

static weft_status receive(const struct flow *flow, struct stream_chunk chunk) {
    const struct stream *stream = flow->stream;
    const struct block *block = block_of(flow, chunk);
    if (block->buffer)
        TRY(buffer_wait(block->staging));
    if (stream->check)
        TRY(stream->check(stream->context, chunk));
    move_chunk(flow, chunk, false);
    note_written(flow, chunk.first + chunk.rows);
    for (uint32_t i = 0; i < stream->array_count; i++) {
        if (!stream->arrays[i].mapped || !stream->arrays[i].host)
            continue;
        struct part part = part_of(stream, &stream->arrays[i], chunk);
        file_drop_behind(stream->arrays[i].host, part.start, part.start + part.size);
    }
    if (stream->passed)
        stream->passed(stream->context, chunk);
    if (chunk.index + 1 == flow->shape.chunks)
        return WEFT_OK;
    return job_progress(flow->job, (double)(chunk.first + chunk.rows) / (double)stream->rows);
}

static weft_status open_blocks(struct flow *flow) {
    const struct stream *stream = flow->stream;
    uint64_t rows = MIN(flow->shape.chunk_rows, stream->rows), size = 0;
    for (int written = 0; written < 2; written++)
        for (uint32_t i = 0; i < stream->array_count; i++) {
            struct stream_array *array = &stream->arrays[i];
            flow->writes_callers |= array->written && !stream->scratch_output;
            if (array->written != written || !is_staged(flow, array))
                continue;
            array->slot = size;
            size += stream_slot_size(stream, array, rows);
        }
    for (uint32_t i = 0; size && i < flow->shape.depth; i++) {
        struct block *block = &flow->blocks[i];
        TRY(staging_create(flow->job->device, size, &block->staging));
        block->host = buffer_host(block->staging);
        if (!flow->job->on_cpu)
            TRY(buffer_create_uninitialised(flow->job->device, size, &block->buffer));
    }
    return WEFT_OK;
}

static weft_status run_chunks(struct flow *flow) {
    uint64_t chunks = flow->shape.chunks, depth = flow->shape.depth;
    TRY(open_blocks(flow));
    for (uint64_t index = 0; index < chunks + depth; index++) {
        if (index >= depth)
            TRY(receive(flow, chunk_at(flow, index - depth)));
        if (index < chunks)
            TRY(send(flow, chunk_at(flow, index)));
    }
    return WEFT_OK;
}

weft_status stream_run(struct job *job, const struct stream *stream) {
    struct flow flow = {job, stream};
    TRY(stream_measure(job, stream, &flow.shape));
    weft_status status = run_chunks(&flow);
    for (uint32_t i = 0; i < flow.shape.depth; i++) {
        weft_buffer_release(flow.blocks[i].buffer);
        weft_buffer_release(flow.blocks[i].staging);
    }
    return status;
}
