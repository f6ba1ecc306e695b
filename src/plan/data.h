/* Where a plan's data is while it runs. `step` is the index of the one that is about to. */
#ifndef WEFT_PLAN_DATA_H
#define WEFT_PLAN_DATA_H

#include "plan/steps.h"

enum host_use {
    HOST_READ,
    HOST_CHANGE,
    HOST_REPLACE /* all of it is about to be written */
};

/* Sets data->host to memory that may be used so. What is past the job's budget lies in a file. */
weft_status data_to_host(const struct job *job, weft_plan *plan, struct data *data,
                         enum host_use use);

void data_zero_output(const struct data *data);

/* Whether the pages of data->host may be dropped. */
bool data_is_mapped(const struct data *data);

/* The whole of it, where a kernel on the job's device can use it. */
weft_status data_bind(struct job *job, weft_plan *plan, const struct argument *argument,
                      uint32_t step, struct kernel_operand *operand);

/* Brings it back from the device. */
weft_status data_fetch(const struct job *job, weft_plan *plan, struct data *data);

void data_leave_device(struct data *data);
void data_leave_host(struct data *data);

#endif
