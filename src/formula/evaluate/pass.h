/* Taking one pass's arrays through the job's device, within its budget. */
#ifndef WEFT_EVALUATE_PASS_H
#define WEFT_EVALUATE_PASS_H

#include "formula/evaluate/program.h"

/* A job on one device. Without a device in its sweeper, passes are only measured. */
struct evaluation {
    struct program *program;
    struct job *job;
    struct sweeper sweeper;
    uint64_t reserved; /* the bytes of the budget that the temporaries hold */
    bool staged;       /* some array has been copied */

    /* Of the latest pass. */
    uint64_t chunks, memory;
};

static inline uint32_t pass_array_count(const struct pass *pass) {
    return pass->body->inputs.count + pass->body->root_count;
}

static inline void pass_set_parameters(const struct program *program, const struct pass *pass) {
    LIST_FOR (i, &pass->body->parameters)
        body_set_parameter(pass->body, i,
                           program->values[pass->body->parameters.items[i].node].element);
}

/* The inputs, then the outputs. */
const weft_array *pass_array(const struct program *program, const struct pass *pass,
                             uint32_t index);

/* The dtype that the kernel takes that array's elements in. */
weft_dtype pass_dtype(const struct pass *pass, uint32_t index);

bool program_owns(const struct program *program, const weft_array *array);

/* Runs a pass that stands for the job's progress between `from` and `to`. */
weft_status pass_run(struct evaluation *evaluation, const struct pass *pass, double from,
                     double to);

#endif
