/* The objects behind the runtime's handles. */
#ifndef WEFT_RUNTIME_OBJECTS_H
#define WEFT_RUNTIME_OBJECTS_H

#include "base/reference.h"
#include "base/thread.h"
#include "runtime/backends.h"
#include "runtime/kernel_cache.h"
#include "runtime/memory_pool.h"
#include "runtime/prints.h"
#include "runtime/queue.h"
#include "runtime/retire.h"
#include "runtime/runtime.h"

struct weft_device {
    atomic_size_t references;
    const struct backend *backend;
    struct backend_device *native;
    weft_device_info info;
    struct backend_limits limits;
    uint32_t disabled_features;
    uint64_t serial;
    struct debugger *debugger; /* NULL on a GPU */
    struct prints prints;
    unsigned generation; /* of the process that opened it */

    /* Held, before the two below, while a GPU's read or write has staging. */
    struct shared_mutex transferring;

    /* Held while work is put together and submitted, which on a CPU is while it runs. */
    struct fork_mutex submitting;
    struct queues queues;
    _Atomic(struct timeline *) timeline; /* NULL until something is timed */
    atomic_bool timing;

    /* Guards the three below. It may be taken under `submitting`, but not the other way round. A
     * CPU lives on in a forked child, so it uses the mutex that a fork waits for. */
    struct mutex *books, own_books;
    struct memory_pool pool;
    struct kernel_cache kernels;
    struct chain retired;
};

struct weft_buffer {
    atomic_size_t references;
    weft_device *device;
    weft_buffer *root; /* itself, but for a view */
    const struct backend_memory *memory;
    uint64_t offset; /* in `memory` */
    uint64_t size;
    uint64_t padded_size;

    /* The rest is a root's. */
    atomic_uint_fast64_t last_use[QUEUE_COUNT];
    atomic_bool shared; /* with the host or another library, so its work stays on one queue */
    struct slab *slab;  /* NULL for memory that is not weft's */
    struct link link;   /* in the pool, once it is released */
};

struct weft_kernel {
    weft_device *device;
    struct kernel_recipe recipe; /* with copies of its strings */
    struct backend_kernel *native;
    weft_kernel_info info;
    weft_entry entry;
    weft_entry bound;   /* with a last binding for the device's prints, if it has any */
    struct arena arena; /* holds the arrays below, which have an item for each binding */
    bool *by_value;

    /* Under `submitting`: its latest ticket, and room in which a dispatch is put together. */
    uint64_t last_use;
    struct kernel_operand *operands;
    struct backend_range *ranges;
    struct use *uses;
    uint32_t *lengths;

    /* Under `books`. It keeps its device alive only while it has users. */
    size_t users;
    struct link in_bucket, in_idle;
    struct retiree retiree;
};

static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

static inline struct backend_range buffer_range(const weft_buffer *buffer, uint64_t offset,
                                                uint64_t size) {
    return (struct backend_range){buffer->memory, NULL, buffer->offset + offset, size};
}

struct tickets buffer_last_use(const weft_buffer *buffer);

weft_status device_open_backend(const struct backend *backend, const char *which,
                                const struct restrictions *restrictions, weft_device **out_device);

/* Whether this is a GPU that was opened before a fork. Its driver must not be called, and its locks
 * may be held, so what is released on it is abandoned. */
bool device_is_inherited(const weft_device *device);

/* Whether a buffer's native handle is an address, which can be wrapped or imported. */
static inline bool device_has_addresses(const weft_device *device) {
    return device->info.kind == WEFT_DEVICE_CPU || device->backend->order;
}

/* Fails if the device refuses all work. */
weft_status device_check(const weft_device *device);

static inline void device_lock(weft_device *device) {
    fork_mutex_lock(&device->submitting);
}

static inline void device_unlock(weft_device *device) {
    fork_mutex_unlock(&device->submitting);
}

#endif
