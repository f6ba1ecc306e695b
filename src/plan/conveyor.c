#include "plan/conveyor.h"

#include <string.h>

enum {
    /* A chunk waits for its last piece, so a small one is cut finer. */
    SMALLEST_PIECE = 32 << 10,
    LARGEST_PIECE = 128 << 10,
    PIECES_WANTED = 96,
    BYTES_A_THREAD = 128 << 10, /* take about as long as waking it */
    MOST_THREADS = 32           /* more gain no bandwidth */
};

bool conveyor_carries(const struct conveyor *conveyor, const struct stream_array *array) {
    return (conveyor->inward ? array->read : array->written) &&
           stream_is_staged(conveyor->stream, array, conveyor->on_cpu);
}

void conveyor_start(struct conveyor *conveyor) {
    const struct stream *stream = conveyor->stream;
    struct stream_chunk first = stream_chunk_at(stream, conveyor->shape, 0);
    uint64_t largest = 0;
    for (uint32_t i = 0; i < stream->array_count; i++) {
        if (!conveyor_carries(conveyor, &stream->arrays[i]))
            continue;
        uint64_t size = stream_part_of(stream, &stream->arrays[i], first).size;
        conveyor->chunk_bytes += size;
        largest = MAX(largest, size);
    }
    uint64_t piece = MIN(MAX(conveyor->chunk_bytes / PIECES_WANTED, SMALLEST_PIECE), LARGEST_PIECE);
    conveyor->pieces = divide_up(largest, piece);
    conveyor->items = conveyor->pieces * stream->array_count;
}

static void move_piece(const struct conveyor *conveyor, uint64_t chunk, uint32_t index,
                       uint64_t piece) {
    const struct stream *stream = conveyor->stream;
    const struct stream_array *array = &stream->arrays[index];
    struct stream_part part =
        stream_part_of(stream, array, stream_chunk_at(stream, conveyor->shape, chunk));
    uint64_t unit = array->host ? 1 : array->row_size, units = part.size / unit;
    uint64_t share = divide_up(units, conveyor->pieces);
    share = share > CACHE_LINE ? round_up(share, CACHE_LINE) : share;
    if (piece * share >= units)
        return;
    uint64_t first = part.start / unit + piece * share, count = MIN(share, units - piece * share);
    char *staged =
        conveyor->staging[chunk % conveyor->shape->depth] + array->slot + piece * share * unit;
    if (array->host && conveyor->inward)
        memcpy(staged, (char *)array->host + first, count);
    else if (array->host)
        memcpy((char *)array->host + first, staged, count);
    else if (conveyor->inward)
        stream->fill(stream->context, index, first, count, staged);
    else
        stream->drain(stream->context, index, first, count, staged);
}

bool conveyor_take(struct conveyor *conveyor) {
    for (uint64_t item = conveyor->taken; item < conveyor->opened;) {
        uint64_t chunk = item / conveyor->items, piece = item % conveyor->pieces;
        uint32_t index = (uint32_t)(item % conveyor->items / conveyor->pieces);
        bool carried = conveyor_carries(conveyor, &conveyor->stream->arrays[index]);
        uint64_t count = carried ? 1 : conveyor->pieces - piece;
        if (!atomic_compare_exchange_weak(&conveyor->taken, &item, item + count))
            continue;
        if (carried)
            move_piece(conveyor, chunk, index, piece);
        conveyor->finished[chunk % conveyor->shape->depth] += count;
        return true;
    }
    return false;
}

bool conveyor_has_moved(const struct conveyor *conveyor, uint64_t index) {
    uint64_t depth = conveyor->shape->depth;
    return conveyor->finished[index % depth] >= (index / depth + 1) * conveyor->items;
}

unsigned conveyor_threads(uint64_t bytes) {
    return (unsigned)MIN(MAX(bytes / BYTES_A_THREAD, 1), MOST_THREADS);
}
