/* What the planner is told of a job. Zero is a fair default for every field but the label. */
#ifndef WEFT_PLAN_WORK_H
#define WEFT_PLAN_WORK_H

#include "base/common.h"
#include "weft/job.h"

/* A 64-bit kind follows its narrower one, so `OPERATION_SIMPLE + is_wide` names it. */
enum operation_kind {
    OPERATION_SIMPLE, /* add, multiply, multiply-add, compare, select, convert */
    OPERATION_SIMPLE_64,
    OPERATION_DIVIDE, /* also square roots and remainders */
    OPERATION_DIVIDE_64,
    OPERATION_FUNCTION, /* exp, sin, pow and their kin */
    OPERATION_FUNCTION_64,
    OPERATION_KINDS
};

enum side { SIDE_CPU, SIDE_GPU, SIDES };
enum { HISTORY_SIZE_CLASSES = 24 };

/* What the planner has learnt from the runs of one piece of work: where it is compiled, and how
 * long it really takes. Keep one, all zero at first, beside the kernels that it describes, or in a
 * static if the runtime's cache keeps those. Threads may share it. Its fields are the planner's. */
struct history {
    _Atomic uint64_t compiled_for[SIDES]; /* a device's serial */
    _Atomic float forgone;                /* the seconds that a warm GPU would have saved so far */
    struct timing {
        _Atomic float pace;   /* seconds for each unit of work_size() */
        _Atomic float rested; /* the seconds that the other side has run since this one did */
        _Atomic uint32_t runs;
    } timings[HISTORY_SIZE_CLASSES][SIDES];
};

/* What a device must offer, however finely the work is cut. */
struct needs {
    uint32_t features; /* weft_feature flags */
    uint32_t workgroup_threads;
    uint32_t bindings; /* of storage buffers */
    uint64_t workgroup_memory;
    uint64_t binding_size;
    uint64_t memory; /* on the device at once */
};

struct work {
    const char *label; /* "formula", "orbital grid" */
    weft_device *home; /* holds some of the operands, so the work can run nowhere else */
    struct history *history;
    struct needs needs;
    bool prefers_cpu;
    bool rough; /* its operations are a guess, so its times say nothing about the device */

    /* All are totals over the whole work. */
    uint64_t input_bytes, output_bytes; /* in host memory: what a GPU is sent and sends back */
    uint64_t traffic;                   /* that kernels read and write; default: the two above */
    uint64_t memory; /* that it would hold on a device if it were not cut; default: the same two */
    double operations[OPERATION_KINDS];
    uint32_t kernels;  /* to compile the first time; default 1 */
    uint32_t launches; /* if it is not cut; default 1 */
    uint32_t waits;    /* of the host for the device; default 1 */

    /* Only for the report. */
    const char *note; /* follows the reason */
    uint64_t workgroups;
    uint64_t chunks; /* default: as many as `memory` needs under the budget */
};

#endif
