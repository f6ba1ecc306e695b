/* The interpreter's machine. A program is an array of steps, and each step applies one operation
 * to all lanes of a gang, so the cost of choosing it is spread over hundreds of invocations. */
#ifndef WEFT_CPU_MACHINE_H
#define WEFT_CPU_MACHINE_H

#include "compiler/ir/ir.h"
#include "compiler/lanes/launch.h"

enum {
    LANE_MULTIPLE = 16, /* a gang's lanes are a multiple of this, and so of any vector's */
    /* A uniform value is held repeated, so that any step can read a whole vector of it. */
    UNIFORM_BYTES = 8 * LANE_MULTIPLE
};

/* A value is usually in its register's `home`. To save a copy, `at` may point into a buffer
 * instead, or at the machine's all_true or all_false, which also tells what the mask is. */
struct reg {
    const char *at;
    char *home;
};

struct machine {
    struct reg *regs;
    uint32_t lanes;
    uint32_t inputs[IR_INPUT_COUNT];
    const struct launch *launch;
    char *scratch;
    const char *all_true, *all_false;
    struct watcher *watcher; /* NULL unless the kernel is being debugged */
};

struct step;

/* Returns the step to run next, or NULL at the end. */
typedef const struct step *step_function(const struct step *step, struct machine *m);

struct step {
    step_function *run;
    uint32_t result, args[IR_MAX_ARGS]; /* registers */
    uint8_t varies[IR_MAX_ARGS];        /* 1 for an operand with a value for each lane, else 0 */
    bool varying;                       /* the same for the result */
    bool in_place;   /* a load may leave its value in memory; a set may take the operand's home */
    bool in_scratch; /* an access is to scratch memory, and not to `variable` of the launch */
    uint8_t type;    /* of the first operand */
    uint32_t variable;
    /* An access's stride, an atomic's kind, a math slot, an input, the operation that a subgroup
     * combines with, or how many steps a jump goes. */
    int32_t detail;
};

enum access_form { ACCESS_SCALAR, ACCESS_STRIDED, ACCESS_SCATTERED };

/* Moves are by size: loads, stores, selects and sets give their types as unsigned integers. */
struct step_query {
    enum ir_op op;
    weft_dtype operand, result;
    enum access_form form;
};

/* Each of these is steps/steps.h compiled for an instruction set. The wide ones have the steps that
 * touch 64-bit values, and the others the rest. They return NULL for a step that they lack. */
typedef step_function *step_finder(struct step_query query);
step_finder find_portable_step, find_portable_wide_step, find_avx2_step, find_avx2_wide_step,
    find_avx512_step, find_avx512_wide_step;

/* For any operation with the trait IR_SUBGROUP. */
step_function *find_subgroup_step(enum ir_op op);

/* Points a register at its own home, for a step to fill. */
static inline char *claim(struct machine *m, uint32_t index) {
    m->regs[index].at = m->regs[index].home;
    return m->regs[index].home;
}

#endif
