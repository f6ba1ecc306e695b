/* A stage is steps in a row that share data and fit the device together. It is placed as one job,
 * so that its data stays on the device. Between stages all data is on the host, which is what lets
 * a stage start again on the CPU. */
#ifndef WEFT_PLAN_STAGE_H
#define WEFT_PLAN_STAGE_H

#include "plan/steps.h"

struct stage {
    weft_plan *plan;
    uint32_t first, end; /* of the plan's steps */
    struct work work;
};

/* The stage that starts at `stage->first`, for a device with these limits. */
void stage_form(struct stage *stage, const struct limits *limits);

/* Whether writing the data on the host leaves the stage able to start again unnoticed. */
bool stage_can_redo(const struct stage *stage, const struct data *data);

/* Whether the data is read back when all the stage's steps have succeeded, and so stays until then.
 */
bool stage_sends_back(const struct stage *stage, const struct data *data);

/* Whether it is one step that must, and can, go through this job's device in chunks. */
bool stage_is_streamed(const struct stage *stage, const struct job *job);

/* The stream of such a stage, without its hosts and callbacks. With no job, as on a GPU. */
struct stream stage_stream(const struct stage *stage, const struct job *job);

/* The launches that the limit on workgroups cuts a grid into. */
uint64_t launches_under(const struct limits *limits, const uint32_t groups[3]);

/* The job's method, whose context is the stage. */
weft_status stage_describe(struct job *job, void *context);

#endif
