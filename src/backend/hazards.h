/* Which commands must wait for earlier ones, on a device that may overlap them. */
#ifndef WEFT_BACKEND_HAZARDS_H
#define WEFT_BACKEND_HAZARDS_H

#include "backend/backend.h"

/* A command's use of part of an allocation. */
struct memory_use {
    const struct backend_memory *memory; /* NULL for bytes of the host's */
    uint64_t offset, size;
    bool writes;
};

size_t command_use_count(const struct command *command);
struct memory_use command_use(const struct command *command, size_t index);

enum { HAZARDS_REMEMBERED = 64 };

/* The uses since the last barrier. All zero is a device with nothing under way. */
struct hazards {
    struct memory_use uses[HAZARDS_REMEMBERED];
    size_t count;
    bool forgot; /* there were too many, so anything may clash */
};

/* Notes the next command, and returns whether a barrier must come before it: whether it shares
 * bytes with a command since the last barrier, and either writes them. */
bool hazards_add(struct hazards *hazards, const struct command *command);

/* For when all commands so far are known to have finished. */
static inline void hazards_clear(struct hazards *hazards) {
    hazards->count = 0;
    hazards->forgot = false;
}

#endif
