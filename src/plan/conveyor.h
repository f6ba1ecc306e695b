/* Moving a stream's chunks one way between its arrays and staging, in pieces that any thread may
 * take. One thread opens the chunks, in order. */
#ifndef WEFT_PLAN_CONVEYOR_H
#define WEFT_PLAN_CONVEYOR_H

#include "base/memory.h"
#include "plan/stream_layout.h"

#include <stdatomic.h>

/* The fields before `pieces` are set, and the rest zero, for conveyor_start(). */
struct conveyor {
    const struct stream *stream;
    const struct stream_shape *shape;
    char *const *staging; /* for each chunk in flight */
    bool inward, on_cpu;
    uint64_t pieces;      /* of each array, in a chunk */
    uint64_t items;       /* the pieces of all its arrays */
    uint64_t chunk_bytes; /* of the first chunk */
    /* Each counts items since the stream began. */
    _Alignas(CACHE_LINE) _Atomic uint64_t opened, taken;
    _Alignas(CACHE_LINE) _Atomic uint64_t finished[STREAM_MAX_DEPTH];
};

void conveyor_start(struct conveyor *conveyor);

bool conveyor_carries(const struct conveyor *conveyor, const struct stream_array *array);

/* Lets the first `chunks` be moved. */
static inline void conveyor_open(struct conveyor *conveyor, uint64_t chunks) {
    conveyor->opened = chunks * conveyor->items;
}

/* Moves one piece, or returns false if all that are open have been taken. */
bool conveyor_take(struct conveyor *conveyor);

/* For a chunk that is open. */
bool conveyor_has_moved(const struct conveyor *conveyor, uint64_t index);

/* How many are worth having for so many bytes. */
unsigned conveyor_threads(uint64_t bytes);

#endif
