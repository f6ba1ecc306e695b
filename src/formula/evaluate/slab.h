/* Part of a pass, with few enough results for them to stay on the device. A map is one slab. */
#ifndef WEFT_EVALUATE_SLAB_H
#define WEFT_EVALUATE_SLAB_H

#include "formula/evaluate/pass.h"

enum {
    CPU_CHUNK = 1 << 24, /* elements, between two reports of progress */
    CHUNK_MULTIPLE = 64  /* elements, so that each chunk is aligned as the first is */
};

struct slab {
    struct evaluation *evaluation;
    struct program *program;
    const struct pass *pass;
    uint32_t count; /* of the arrays */
    bool is_mapped, is_callers;
    weft_array *views;  /* with their shapes set */
    struct sweep sweep; /* over program->reachable */

    /* The rest is slab_run()'s. */
    weft_buffer *held;
    uint64_t held_size;
    struct stream stream;
};

static inline bool slab_writes(const struct slab *slab, uint32_t index) {
    return index >= slab->pass->body->inputs.count;
}

/* The most bytes of held inputs, and of a slab's results with their states. */
static inline uint64_t held_room(const struct limits *limits) {
    return MIN(MIN(limits->budget / 8, limits->max_binding_size / 2), 256 << 20);
}

/* Runs a box of the pass's domain that is whole along the reduced axes. */
weft_status slab_run(struct slab *slab, const struct box *box);

#endif
