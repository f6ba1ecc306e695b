/* Plans: where each step of a job would run, and why. One thread at a time may use a plan. */
#ifndef WEFT_PLAN_H
#define WEFT_PLAN_H

#include "job.h"

typedef enum weft_decision {
    WEFT_ON_GPU = 1,
    WEFT_ON_GPU_IN_CHUNKS = 2,
    WEFT_CPU_PREFERRED = 3, /* it is faster, or was asked for */
    WEFT_CPU_REQUIRED = 4   /* there is no GPU that can do the step */
} weft_decision;

/* "GPU", "GPU in chunks", "CPU preferred" or "CPU required"; NULL for any other value. */
WEFT_API const char *weft_decision_name(weft_decision decision);

typedef struct weft_step_info {
    const char *label;
    weft_decision decision;
    const char *device; /* its id */
    const char *reason; /* for people, with the figures */
    uint64_t workgroups;
    uint64_t chunks;
    uint64_t uploaded, downloaded; /* bytes */
    uint64_t memory;               /* the most bytes held on its device while it runs */
    double seconds;                /* estimated, for a device that is open and has the kernel */
    double setup_seconds;          /* to start the device and compile, where that is still to do */
} weft_step_info;

typedef struct weft_plan_info {
    size_t step_count;
    const weft_step_info *const *steps;
    size_t gpu_steps, cpu_steps;
    /* The steps' figures together. */
    uint64_t workgroups;
    uint64_t bytes_moved;
    uint64_t peak_memory;
    double seconds, setup_seconds;
} weft_plan_info;

/* An empty plan. Any job fills it that is given it as weft_job_options.plan. */
WEFT_API weft_status weft_plan_create(weft_plan **out_plan);
WEFT_API void weft_plan_release(weft_plan *plan);

/* Valid until the plan changes. */
WEFT_API const weft_plan_info *weft_plan_get_info(const weft_plan *plan);

/* The plan as a table for people. The caller gives *out_text to weft_free(). */
WEFT_API weft_status weft_plan_format(const weft_plan *plan, char **out_text);

#endif
