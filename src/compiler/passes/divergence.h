/* Which values and branches can differ between invocations. The answer errs towards "can".
 *
 * Values are compared among the invocations that are active together. A load from one address gives
 * one value, since otherwise the program has a race. */
#ifndef WEFT_PASSES_DIVERGENCE_H
#define WEFT_PASSES_DIVERGENCE_H

#include "compiler/ir/ir.h"

enum divergence_scope { ACROSS_GANG, ACROSS_WORKGROUP };

/* Unless it is varying, a value grows by `stride` from one lane to the next, and wraps. */
struct shape {
    bool varying;
    uint32_t stride;
};

static inline bool is_uniform(struct shape shape) {
    return !shape.varying && !shape.stride;
}

struct divergence {
    struct shape *values, *locals;
    /* For each instruction:
     *   if:          its condition varies;
     *   exit:        it can leave behind invocations that are still inside its target;
     *   block, loop: it is the target of such an exit;
     *   set:         an invocation that skips it can read the local later;
     *   barrier and subgroup operations: an invocation that has not finished can skip it. */
    bool *divergent;
    ir_value body;      /* the block whose exits finish the kernel, or 0 */
    ir_value finishing; /* past this, some may have finished while others have not; or 0 */
};

struct divergence find_divergence(struct arena *arena, const struct ir_kernel *kernel,
                                  enum divergence_scope scope);

/* Whether each barrier is certainly reached by all of the workgroup's invocations, or by none. */
bool barriers_are_uniform(struct arena *arena, const struct ir_kernel *kernel);

#endif
