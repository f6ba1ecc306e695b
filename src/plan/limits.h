/* What a job may use of a device, and holding work against that. */
#ifndef WEFT_PLAN_LIMITS_H
#define WEFT_PLAN_LIMITS_H

#include "plan/work.h"

/* The device's own, lowered by the job's options. None is zero. */
struct limits {
    uint64_t budget;
    uint64_t max_binding_size, max_buffer_size, max_workgroup_memory;
    uint64_t binding_alignment;
    uint32_t max_workgroup_threads, max_bindings, max_groups;
    uint32_t features;
};

struct limits limits_of_device(const weft_device_info *info);

/* `lower` may be NULL, and `budget` 0. */
weft_status limits_lower(struct limits *limits, const weft_limits *lower, uint64_t budget);

/* The first need that the limits do not meet. */
struct shortfall {
    enum shortfall_kind {
        SHORT_OF_NOTHING,
        SHORT_OF_FEATURE,
        SHORT_OF_THREADS,
        SHORT_OF_WORKGROUP_MEMORY,
        SHORT_OF_BINDINGS,
        SHORT_OF_BINDING_SIZE,
        SHORT_OF_MEMORY
    } kind;
    uint64_t needed, allowed;
};

struct shortfall limits_check(const struct limits *limits, const struct needs *needs);

struct sentence {
    char string[320];
};

struct sentence sentence_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* "needs f64, which vulkan:0 lacks" */
struct sentence shortfall_explain(struct shortfall shortfall, const char *device);

/* Fails with that, after the label. */
weft_status shortfall_refuse(struct shortfall shortfall, const char *label, const char *device);

#endif
