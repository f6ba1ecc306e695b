/* A kernel on the CPU, and the choice between its two tiers. */
#ifndef WEFT_CPU_KERNEL_H
#define WEFT_CPU_KERNEL_H

#include "backend/cpu/debug/debugger.h"
#include "backend/cpu/debug/subject.h"
#include "backend/cpu/native.h"
#include "backend/cpu/program.h"

#include <stdatomic.h>

enum tier { TIER_EITHER, TIER_INTERPRETED, TIER_NATIVE };

enum promotion { PROMOTION_NONE, PROMOTION_UNTRIED, PROMOTION_NOT_CACHED, PROMOTION_COMPILING };

struct cpu_kernel {
    struct arena arena;
    struct program program;
    struct lane_function math[MATH_SLOT_COUNT];
    uint32_t workgroup_size[3];
    uint32_t binding_count;
    bool *only_written; /* for each binding */
    uint64_t scratch_bytes;
    const char *note;
    struct debugger *debugger;     /* its device's */
    const struct subject *subject; /* NULL unless that watches it */

    /* The rest changes, on the one thread that runs the device's commands. */
    char **memory; /* room for the arrays of a launch */
    char *streamed;
    double seconds_per_invocation; /* on one thread: a guess at first, then the latest measure */
    double interpreted_seconds, next_poll;
    enum promotion promotion; /* how far it is on the way to native code; none once that is over */
    struct native native;
    _Atomic(launch_function *) compiled; /* workers switch to it between two pieces of a grid */
};

weft_status cpu_kernel_create(const struct ir_kernel *ir, const struct instruction_set *set,
                              enum tier tier, struct debugger *debugger,
                              struct cpu_kernel **out_kernel);

void cpu_kernel_release(struct cpu_kernel *kernel);

/* Counts time spent interpreting, and takes the next step to native code once that has earned it.
 * Never waits for the compiler. */
void cpu_kernel_promote(struct cpu_kernel *kernel, double seconds);

#endif
