/* Objects that nobody holds any more, but that unfinished work may still use. */
#ifndef WEFT_RUNTIME_RETIRE_H
#define WEFT_RUNTIME_RETIRE_H

#include "backend/backend.h"
#include "base/chain.h"

struct retiree {
    struct link link;
    uint64_t ticket; /* on the compute queue */
    void (*destroy)(weft_device *device, struct retiree *retiree);
};

/* Each is called with the device's books held, and so is `destroy`. */

/* Destroys the object once its ticket has finished, which may be now. */
void retire(weft_device *device, struct retiree *retiree);

/* Destroys those whose work has finished. */
void retire_collect(weft_device *device);

#endif
