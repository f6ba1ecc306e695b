/* A machine whose GPU is simulated, and small kernels to plan with. */
#ifndef WEFT_TESTS_PLAN_SUPPORT_H
#define WEFT_TESTS_PLAN_SUPPORT_H

#include "plan/job.h"
#include "plan/shared.h"
#include "support/run.h"
#include "support/simulated_gpu.h"
#include "support/wgsl.h"

#include <stdio.h>
#include <stdlib.h>

#define KiB ((uint64_t)1 << 10)
#define MiB ((uint64_t)1 << 20)
#define JOB(...) WEFT_OPTIONS(weft_job_options, __VA_ARGS__)
#define INPUT(name) "@group(0) @binding(1) var<storage> " name ": array<u32>;\n"
#define ARGUMENTS(...)                                                                             \
    .arguments = (weft_step_argument[]){__VA_ARGS__},                                              \
    .argument_count = sizeof((weft_step_argument[]){__VA_ARGS__}) / sizeof(weft_step_argument)

/* Every figure of the device becomes this many seconds. */
static inline void set_all_figures(const weft_device_info *info, float seconds) {
    struct figures figures;
    for (int i = 0; i < FIGURE_COUNT; i++)
        figures.seconds[i] = seconds;
    profile_set(profile_of(info), &figures);
}

/* A new one, which "auto" finds started and faster than the CPU at everything. It is borrowed. */
static inline weft_device *install_simulated_gpu(void) {
    weft_device *gpu;
    simulation.failing_call = 0;
    unsetenv("WEFT_DEVICE");
    assert_ok(simulated_gpu_open(0, &gpu));
    assert_ok(shared_device_adopt(gpu));
    machine_assume(weft_device_get_info(gpu));
    set_all_figures(weft_device_get_info(gpu), 1e-18f);
    return gpu;
}

static inline weft_plan *new_plan(void) {
    weft_plan *plan;
    assert_ok(weft_plan_create(&plan));
    return plan;
}

#define set_data(plan, name, ...)                                                                  \
    assert_ok(weft_plan_set_data(plan, name, WEFT_OPTIONS(weft_data, __VA_ARGS__)))

static inline weft_status add_source(weft_plan *plan, const char *source, weft_step step) {
    step.struct_size = sizeof step;
    step.module = valid_module(source);
    weft_status status = weft_plan_add_step(plan, &step);
    weft_module_release(step.module);
    return status;
}

#define add_step(plan, source, ...) assert_ok(add_source(plan, source, (weft_step){__VA_ARGS__}))

static inline const weft_step_info *step_of(const weft_plan *plan, size_t index) {
    assert_true(index < weft_plan_get_info(plan)->step_count);
    return weft_plan_get_info(plan)->steps[index];
}

#define assert_decided(plan, index, wanted, because)                                               \
    do {                                                                                           \
        assert_contains(step_of(plan, index)->reason, because);                                    \
        assert_int_equal(step_of(plan, index)->decision, wanted);                                  \
    } while (0)

/* What a job's callbacks were told. */
struct listener {
    int notices, reports, cancel_at;
    char notice[400];
    double fraction;
};

static inline void hear_notice(void *context, const char *message) {
    struct listener *listener = context;
    listener->notices++;
    snprintf(listener->notice, sizeof listener->notice, "%s", message);
}

static inline bool hear_progress(void *context, const weft_progress *progress) {
    struct listener *listener = context;
    assert_true(progress->fraction >= listener->fraction && progress->fraction <= 1);
    listener->fraction = progress->fraction;
    return ++listener->reports != listener->cancel_at;
}

#endif
