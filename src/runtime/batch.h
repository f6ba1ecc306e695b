/* What is behind a weft_batch. */
#ifndef WEFT_RUNTIME_BATCH_H
#define WEFT_RUNTIME_BATCH_H

#include "base/hash.h"
#include "runtime/step.h"

struct weft_batch {
    weft_device *device;
    weft_batch_options options;
    struct arena arena;
    LIST(struct step) steps; /* none is empty, and an indirect dispatch has two */
    LIST(uint32_t) numbers;  /* for each, which of the caller's steps it belongs to */
    uint32_t added;          /* the caller's steps */

    /* Each once, and with a reference. */
    LIST(struct use) buffers;
    LIST(weft_kernel *) kernels;
    struct hash_index buffer_index, kernel_index;

    struct replay *replay; /* the steps as commands, or NULL if steps have been added since */
    double *seconds;       /* of a timed submission, for each of the caller's steps */
    uint32_t timed_count;
    struct retiree retiree; /* with the ticket of its latest submission */
};

/* Lets go of the commands that were made of the steps so far. */
void batch_drop_replay(weft_batch *batch);

#endif
