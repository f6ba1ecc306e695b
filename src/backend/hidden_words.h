/* The last parameter of a kernel in CUDA, HIP, OpenCL C or WebGPU: see compile_to_cuda(). */
#ifndef WEFT_BACKEND_HIDDEN_WORDS_H
#define WEFT_BACKEND_HIDDEN_WORDS_H

#include "backend/backend.h"

#include <string.h>

struct hidden_words {
    uint32_t base[3], grid[3];
    uint32_t of_bindings[]; /* their lengths, and then in OpenCL their offsets */
};

/* All but the offsets. */
static inline void hidden_words_fill(struct hidden_words *hidden, const struct command *command,
                                     size_t binding_count) {
    memcpy(hidden->base, command->dispatch.base, sizeof hidden->base);
    memcpy(hidden->grid, command->dispatch.grid, sizeof hidden->grid);
    for (size_t i = 0; i < binding_count; i++)
        hidden->of_bindings[i] = command->dispatch.lengths[i];
}

#endif
