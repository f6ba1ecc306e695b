/* A device's memory and staging, under one budget.
 *
 * Each allocation from the driver is a slab of equal blocks: many for a small size class, and
 * otherwise one. A block is a weft_buffer, so taking one from the pool allocates nothing. A
 * released block is pending until its work has finished, and then idle in the bin of its size
 * class. */
#ifndef WEFT_RUNTIME_MEMORY_POOL_H
#define WEFT_RUNTIME_MEMORY_POOL_H

#include "backend/backend.h"
#include "base/chain.h"

enum { POOL_BINS = 4 * 64 };

/* The blocks of one kind: device memory or staging. */
struct heap {
    struct chain bins[POOL_BINS], pending;
    uint64_t held, used, pending_bytes;
};

/* All zero is empty, and has no budget yet. */
struct memory_pool {
    struct heap heaps[MEMORY_STAGING + 1];
    struct chain idle_slabs; /* those whose blocks are all idle, the longest idle first */
    uint64_t idle_bytes;
    uint64_t committed; /* the slabs that cannot give way, since a block of theirs is in use */
    uint64_t budget, peak, allocations;
    uint64_t allowance, ceiling; /* see device_begin_allowance(); the first is 0 with none */
};

/* Each is called with the device's books held. pool_take() and pool_catch_up() let go of them while
 * they wait for the device, since a CPU's books are the whole process's. */

/* Sets the block's memory, offset and slab, and leaves the rest of the buffer to the caller. */
weft_status pool_take(weft_device *device, enum memory_kind kind, uint64_t size,
                      weft_buffer **out_block);
void pool_give_back(weft_device *device, weft_buffer *block);

/* Makes idle the pending blocks whose work is known to have finished. */
void pool_settle(weft_device *device);

/* Does beforehand the waiting that pool_shrink() to `bytes` would do. */
void pool_catch_up(weft_device *device, uint64_t bytes);

/* Waits for what is pending and frees idle slabs, until no more than `bytes` are held or nothing is
 * left that can give way. */
void pool_shrink(weft_device *device, uint64_t bytes);

/* What buffers may not take of a budget, so that there is always staging to read them with. */
uint64_t pool_reserve(const weft_device *device, uint64_t budget);

static inline uint64_t pool_held(const struct memory_pool *pool) {
    return pool->heaps[MEMORY_DEVICE].held + pool->heaps[MEMORY_STAGING].held;
}

#endif
