/* Where a chunk's parts lie. A block is the buffer that holds one chunk, with a slot for each array
 * that is staged. */
#ifndef WEFT_PLAN_STREAM_LAYOUT_H
#define WEFT_PLAN_STREAM_LAYOUT_H

#include "plan/stream.h"

static inline bool stream_is_staged(const struct stream *stream, const struct stream_array *array,
                                    bool on_cpu) {
    return !on_cpu || stream->staged || !array->host;
}

uint64_t stream_slot_size(const struct stream *stream, const struct stream_array *array,
                          uint64_t chunk_rows);
uint64_t stream_block_size(const struct stream *stream, bool on_cpu, uint64_t chunk_rows);

#endif
