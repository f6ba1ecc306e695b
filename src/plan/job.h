/* Running a job where it belongs: placement, the fall-back to the CPU, progress and the report.
 *
 *     static weft_status run(struct job *job, void *context) { ... use job->device ... }
 *     struct work work = {"isosurface", .input_bytes = ..., .history = &history};
 *     return job_run(options, &work, &(struct job_methods){run}, context); */
#ifndef WEFT_PLAN_JOB_H
#define WEFT_PLAN_JOB_H

#include "plan/placement.h"

struct job {
    /* Open, and kept so for the job. It is NULL while the job is only described. */
    weft_device *device;
    /* What to keep to, in place of the device's own figures. */
    const struct limits *limits;
    bool on_cpu; /* so host memory is used in place; not so where it stands in for a GPU */

    /* The rest is the planner's. */
    weft_job_options options;
    const struct work *work;
    struct placement placement;
    const char *label;
    double stage_from, stage_to;
    uint64_t written, to_write;
    const char *written_unit;
};

struct job_methods {
    /* Does the work on job->device. Under "auto", a failure of a GPU before job_wrote() has it
     * called again on the CPU, so it must leave nothing behind when it fails. */
    weft_status (*run)(struct job *job, void *context);
    /* Called instead when the options ask for a plan: calls job_describe() for each step, and
     * allocates nothing on a device. Default: the work is one step. */
    weft_status (*describe)(struct job *job, void *context);
};

/* `options` is the caller's, and may be NULL. A small job allocates nothing here, and
 * loads no driver. */
weft_status job_run(const weft_job_options *options, const struct work *work,
                    const struct job_methods *methods, void *context);

/* Adds a step to the plan, on the job's device and for the job's reason. Here `memory` is what the
 * step really holds at most, if `chunks` is set. */
weft_status job_describe(struct job *job, const struct work *step);

/* Names what runs next, and the part of the whole job that its fractions from 0 to 1 stand for. At
 * first that is the work's label and all of the job. */
void job_begin_stage(struct job *job, const char *label, double from, double to);

/* Tells the caller, who may answer with WEFT_ERROR_CANCELLED. Call it between the parts of the
 * work, every 100 ms or sooner, on the job's thread. */
weft_status job_progress(struct job *job, double fraction);

/* Call it before the caller's memory or files first change, and as more does. There is no fall-back
 * from then on, and a failure's message ends "; the first `count` of `total` `unit` were written".
 */
void job_wrote(struct job *job, uint64_t count, uint64_t total, const char *unit);

#endif
