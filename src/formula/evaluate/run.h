/* A call as a job: what it costs, and its passes on the device that the planner picks. */
#ifndef WEFT_EVALUATE_RUN_H
#define WEFT_EVALUATE_RUN_H

#include "formula/evaluate/pass.h"

struct run {
    struct program *program; /* with its shapes found */
    weft_job_options *options;
    bool as_gpu;
    struct text *wgsl; /* if the options ask for a plan, gets the kernels; may be NULL */
    weft_device *home; /* of the operands' buffers, or NULL */
};

/* Also sets the home. */
weft_status run_check_operands(struct run *run);

weft_status run_job(struct run *run);

#endif
