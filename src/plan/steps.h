/* What is behind a weft_plan: a user's own data and steps. */
#ifndef WEFT_PLAN_STEPS_H
#define WEFT_PLAN_STEPS_H

#include "base/file.h"
#include "compiler/ir/ir.h"
#include "plan/report.h"
#include "plan/stream.h"

struct data {
    const char *name;
    weft_data given;

    /* Of the steps, once they are checked. Where there is none, the last is 0 and the others
     * UINT32_MAX. */
    uint32_t first_user, first_writer, last_user;

    /* While the plan runs. */
    char *host;               /* where its contents are, once they have to be somewhere */
    struct file_contents own; /* that place, if it is not the caller's */
    weft_buffer *on_device;   /* during a stage */

    bool changed; /* there */
    bool counted; /* as held, while a stage is measured */
};

/* One of an entry point's bindings. */
struct argument {
    const weft_binding *binding;
    uint32_t data;
    uint32_t next_user;       /* the next step that has the data, or UINT32_MAX */
    bool written;             /* by some instruction, which a read_write variable need not be */
    uint64_t per_group, halo; /* in elements; 0 if it is whole */
    uint64_t stride;          /* of an element, if it splits */
};

struct step {
    const char *label;
    weft_module *module;
    weft_kernel_options options;
    const struct ir_kernel *ir;
    uint32_t grid[3];
    unsigned axis; /* that it splits along */
    struct argument *arguments;
    uint32_t argument_count;
    struct needs needs; /* of its kernel */
    double hinted_operations;
    bool prefers_cpu;
    struct history history; /* of the stage that starts with it */

    /* Room for a launch, with the bindings of a windowed kernel. */
    struct kernel_operand *operands;
    struct stream_array *arrays;
};

struct weft_plan {
    struct report report;
    struct arena arena;
    LIST(struct data) data;
    LIST(struct step *) steps;
};

static inline struct data *data_of(const weft_plan *plan, const struct argument *argument) {
    return &plan->data.items[argument->data];
}

/* Whether it holds more than zeros when that step starts. */
static inline bool data_has_contents(const struct data *data, uint32_t step) {
    return data->given.input || data->first_writer < step;
}

/* Whether what it holds matters once the steps before that one have run. */
static inline bool data_is_needed(const struct data *data, uint32_t step) {
    return data->given.output || data->last_user >= step;
}

static inline bool argument_splits(const weft_plan *plan, const struct argument *argument) {
    return argument->per_group && !data_of(plan, argument)->given.buffer;
}

static inline uint64_t step_workgroups(const struct step *step) {
    uint64_t count;
    bool overflows =
        __builtin_mul_overflow((uint64_t)step->grid[0] * step->grid[1], step->grid[2], &count);
    return overflows ? UINT64_MAX : count;
}

/* Holds the steps against the data as it is now, and finds each data's writers and users, and the
 * device that any of it is on. */
weft_status steps_check(weft_plan *plan, weft_device **out_home);

/* Adds the operations of all its threads to the work's. */
void step_count_operations(const weft_plan *plan, const struct step *step, struct work *work);

#endif
