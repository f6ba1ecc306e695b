/* Runs a dispatch on the pool's threads. */
#ifndef WEFT_CPU_GRID_H
#define WEFT_CPU_GRID_H

#include "backend/backend.h"

/* Scratch memory for the workers, kept from one dispatch to the next. All zero is empty. */
struct worker_memory {
    char *bytes;
    uint64_t size;
};

/* Returns when the whole grid has run. */
weft_status run_grid(const struct command *command, struct worker_memory *memory);

#endif
