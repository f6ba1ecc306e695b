/* Splits a gang kernel at its barriers.
 *
 * Barriers, and the control flow that leads to them, are the spine: it runs once for a workgroup.
 * Each stretch between two instructions of the spine is a phase, which every gang runs in turn. */
#ifndef WEFT_EMIT_PHASES_H
#define WEFT_EMIT_PHASES_H

#include "compiler/compiler.h"

/* Values and locals are both slots: a value's is its id, and locals follow the last of those. */
static inline uint32_t local_slot(const struct ir_kernel *kernel, uint64_t local) {
    return kernel->insts.count + (uint32_t)local;
}

struct phase {
    ir_value first, end;
    bool runs_once;              /* all gangs would do the same */
    LIST(uint32_t) taken, given; /* slots that come from other phases, and that go to them */
};

struct phases {
    LIST(struct phase) list;
    struct divergence divergence; /* across the workgroup */
    bool *in_spine;               /* for each instruction */
    bool *crosses;                /* for each slot: it is kept between phases */
    bool gangs_finish_early;
};

/* `everywhere` marks the values that need no keeping. Returns false unless every gang provably
 * takes the same way through the spine. */
bool split_phases(struct arena *arena, const struct gang_kernel *gang_kernel,
                  const bool *everywhere, struct phases *phases);

#endif
