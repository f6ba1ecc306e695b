/* Running a body over arrays that a device can reach, of any size and with any strides.
 *
 * This folder knows nothing of a formula's text, names or host arrays. An array here is in a buffer
 * that is no view, or on a CPU in host memory. Elements that are swapped or not aligned are slow.
 * Its dtype is its node's, or f64 for an f32 node. */
#ifndef WEFT_SWEEP_SWEEP_H
#define WEFT_SWEEP_SWEEP_H

#include "formula/sweep/body.h"
#include "formula/sweep/domain.h"
#include "plan/limits.h"

enum { VECTOR_BYTES = 16 };

/* Where sweeps run, and what they have done there. */
struct sweeper {
    weft_device *device; /* NULL to run nothing, and then arrays need no memory */
    const struct limits *limits;
    bool as_gpu;              /* use the kernels that suit a GPU */
    struct text *wgsl;        /* if set, gets each distinct kernel */
    const char *const *names; /* of the inputs, for its comments; may be NULL */

    uint64_t launches, workgroups;
    weft_kernel *kernel; /* of the latest launch, whose operands are still its body's */
    weft_grid grid;
};

struct sweep {
    struct body *body; /* with its parameters set */
    struct domain domain;
    /* The inputs, then the outputs, whose strides along reduced axes are 0. An output may be an
     * input of a map, element for element. */
    const weft_array *arrays;
    weft_buffer *carried; /* states between boxes; starts as NULL, and the caller releases it */
};

/* Sweeps one box. A reduction's boxes come in C order, as domain_box() gives them, and its outputs
 * are written with their last elements. The box may be empty only along a reduced axis. */
weft_status sweep_box(struct sweeper *sweeper, struct sweep *sweep, const struct box *box);

/* What the start of each binding in a buffer is a multiple of. */
static inline uint64_t sweep_alignment(const struct sweeper *sweeper) {
    return MAX(sweeper->limits->binding_alignment, VECTOR_BYTES);
}

/* The most bytes of states that a box holds, besides those that are carried. */
uint64_t sweep_state_room(const struct sweeper *sweeper);

#endif
