/* The vector instructions that this processor has, and the math functions that go with them. */
#ifndef WEFT_CPU_INSTRUCTION_SET_H
#define WEFT_CPU_INSTRUCTION_SET_H

#include "backend/cpu/machine.h"

enum { MAX_INSTRUCTION_FLAGS = 12 };

struct instruction_set {
    const char *name;
    unsigned vector_bytes;
    bool fused;   /* it has fused multiply-add */
    char abi_tag; /* in the names of libmvec's functions */
    step_finder *find_step, *find_wide_step;
    const char *flags[MAX_INSTRUCTION_FLAGS]; /* for a C compiler; they end with NULL */
};

/* The best that the processor runs, or the one that $WEFT_CPU_INSTRUCTIONS names. */
weft_status instruction_set_choose(const struct instruction_set **chosen);

/* Fills in the function of every math operation that the kernel uses; see math_slot(). */
void instruction_set_find_math(const struct instruction_set *set, const struct ir_kernel *kernel,
                               struct lane_function *math);

#endif
