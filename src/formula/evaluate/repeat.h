/* The short way for a call that differs from the one before only in its addresses and numbers, if
 * that one was a single launch of a map over the caller's own arrays. */
#ifndef WEFT_EVALUATE_REPEAT_H
#define WEFT_EVALUATE_REPEAT_H

#include "formula/evaluate/call.h"
#include "formula/sweep/sweep.h"

struct program;

struct repeat {
    uint64_t device; /* its serial, or 0 if there is nothing to repeat */
    weft_kernel *kernel;
    weft_grid grid;
    uint64_t alignment; /* of bindings in buffers */
    struct work work;
    weft_array *outputs; /* as they were described */
    uint64_t *leads;     /* for each array, the bytes of its binding before its first element */
};

/* After a run of `work` that has succeeded, copied no array, and kept to the device's own limits.
 */
void repeat_remember(struct program *program, const struct sweeper *sweeper,
                     const struct work *work);

/* Takes a call whose inputs are described as before. Returns false unless its
 * arrays are valid and the same launch fits them. */
bool repeat_bind(struct program *program);

/* The program's values have been found. */
weft_status repeat_launch(const struct program *program);

#endif
