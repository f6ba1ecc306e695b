/* How a job runs: a formula, a plan of steps, or a pipeline. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include "device.h"

typedef struct weft_plan weft_plan;

/* Limits below a device's own. Zero leaves one as it is. */
typedef struct weft_limits {
    size_t struct_size;
    uint64_t max_binding_size;
    uint64_t max_buffer_size;
    uint64_t max_workgroup_memory;
    uint32_t max_workgroup_threads;
    uint32_t max_bindings;      /* of storage buffers, in one kernel */
    uint32_t max_groups;        /* along one axis of one dispatch */
    uint32_t disabled_features; /* weft_feature flags */
} weft_limits;

/* Changes `limits`, whose struct_size is set, as `text` says. That is a list with commas of presets
 * ("webgpu", "vulkan": what every such device offers), fields ("max_bindings=4",
 * "max_binding_size=1MiB") and features to do without ("no-f64"). */
WEFT_API weft_status weft_limits_parse(const char *text, weft_limits *limits);

/* Reads a number of bytes: "4096", "512MiB", "1.5G". K, M, G and T, alone or before "iB", are
 * powers of 1024, and before "B" of 1000. */
WEFT_API weft_status weft_size_parse(const char *text, uint64_t *out_size);

typedef struct weft_progress {
    const char *label;  /* of the step that is running */
    const char *device; /* its id */
    double fraction;    /* of the whole job, from 0 to 1 */
} weft_progress;

/* Callbacks are called on the thread that runs the job, and their arguments last for the call. */
typedef struct weft_job_options {
    size_t struct_size;
    /* A device that is given or named is used or refused, never swapped. With neither, the job runs
     * on the device that holds its buffers, else on the one that $WEFT_DEVICE names, else as for
     * "auto": where it is estimated to finish first. */
    weft_device *device;
    const char *device_id; /* as for weft_device_open_shared(), or "auto" */
    /* The most memory that the job may hold on its device, staging included; default: what the
     * device has left. Larger data goes through in chunks. */
    uint64_t budget;
    /* Under "auto" these are the GPU's, and on a machine with none the CPU stands in for it. */
    const weft_limits *limits;
    /* Run nothing, and add the job's steps to this plan. No array's memory is needed or touched. */
    weft_plan *plan;
    /* Called between the parts of a long job. Returning false ends it with WEFT_ERROR_CANCELLED. */
    bool (*progress)(void *context, const weft_progress *progress);
    /* Told, in a line for people, when "auto" gives up on a GPU and runs the job on the CPU. */
    void (*notice)(void *context, const char *message);
    void *context;
} weft_job_options;

/* The process's one handle for a device, which jobs use when they name or choose it, and which
 * stays open until the process ends. Otherwise as weft_device_open(). */
WEFT_API weft_status weft_device_open_shared(const char *id, weft_device **out_device);

/* Measures how fast the device computes and moves data, for "auto" to go by in this process and,
 * through the disk cache, in later ones. Blocks for about a second. */
WEFT_API weft_status weft_device_calibrate(weft_device *device);

#endif
