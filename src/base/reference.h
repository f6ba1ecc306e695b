/* Counting the owners of an object that threads share. */
#ifndef WEFT_BASE_REFERENCE_H
#define WEFT_BASE_REFERENCE_H

#include <stdatomic.h>
#include <stdbool.h>

static inline void reference_take(atomic_size_t *references) {
    atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* Returns whether it was the last. */
static inline bool reference_drop(atomic_size_t *references) {
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

#endif
