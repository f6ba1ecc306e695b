/* How a job runs: a formula, a plan of steps, or a pipeline. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include "device.h"

typedef struct weft_job_options {
    size_t struct_size;
    /* Default: the device that holds the operands' buffers; for host arrays, the one that
     * $WEFT_DEVICE names, or else the CPU, and then no GPU driver is loaded. */
    weft_device *device;
} weft_job_options;

#endif
