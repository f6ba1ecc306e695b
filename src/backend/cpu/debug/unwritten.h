/* Which bytes of a sanitizing device's memory have never been written. An allocation's `own` has a
 * byte for each of them, which is 1 until then. Other memory counts as written. */
#ifndef WEFT_CPU_UNWRITTEN_H
#define WEFT_CPU_UNWRITTEN_H

#include "backend/backend.h"

void unwritten_set(const struct backend_range *range, bool is_unwritten);

/* Carries the state through a copy or a fill. */
void unwritten_follow(const struct command *command);

/* The bytes for a range, or NULL if all of it has been written. */
uint8_t *unwritten_in(const struct backend_range *range);

/* Whether any of an access's bytes is unwritten. Threads may share them, as atomics do. */
static inline bool unwritten_check(uint8_t *bytes, uint32_t size, bool writes) {
    uint8_t found = 0;
    for (uint32_t i = 0; i < size; i++)
        found |= __atomic_load_n(&bytes[i], __ATOMIC_RELAXED);
    for (uint32_t i = 0; found && writes && i < size; i++)
        __atomic_store_n(&bytes[i], 0, __ATOMIC_RELAXED);
    return found;
}

#endif
