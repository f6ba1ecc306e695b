/* Starting one of a user's steps on a job's device. */
#ifndef WEFT_PLAN_LAUNCH_H
#define WEFT_PLAN_LAUNCH_H

#include "plan/stage.h"

/* With all its data whole. It may return before the step has finished. */
weft_status launch_whole(struct job *job, const struct stage *stage, uint32_t index);

/* The stage's one step, with the data that splits going through in chunks. */
weft_status launch_streamed(struct job *job, const struct stage *stage);

#endif
