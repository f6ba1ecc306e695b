/* Measuring a device's figures outright, where runs would only find them by degrees. */
#include "base/bulk.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "plan/shared.h"
#include "plan/stream.h"

#include <math.h>
#include <string.h>

extern const char calibrate_text[];

enum { WORKGROUP = 256, OPERATIONS_A_TURN = 8, LAUNCHES = 32, LARGEST = 64 << 20 };

struct probe {
    weft_device *device;
    weft_kernel *kernel;
    weft_buffer *values;
    uint64_t size;
    char *host;
    struct {
        uint32_t kind, turns, padding[2];
    } task;
    uint32_t groups, launches;
};

static weft_status launch(struct probe *probe) {
    const struct kernel_operand operands[] = {{.host = &probe->task, .size = sizeof probe->task},
                                              {probe->values, .size = probe->size}};
    for (uint32_t i = 0; i < probe->launches; i++)
        TRY(kernel_launch(probe->kernel, operands, (weft_grid){probe->groups, 1, 1}));
    return weft_device_wait(probe->device);
}

static weft_status best_time(struct probe *probe, weft_status (*work)(struct probe *),
                             double *best) {
    *best = INFINITY;
    for (int turn = 0; turn < 4; turn++) {
        double start = clock_seconds();
        TRY(work(probe));
        *best = fmin(*best, clock_seconds() - start);
    }
    return WEFT_OK;
}

static weft_status time_operation(struct probe *probe, float *seconds) {
    const double long_enough = 2e-3;
    double idle, busy = 0;
    probe->groups = device_is_cpu(probe->device) ? 256 : 4096;
    probe->task.turns = 0;
    TRY(best_time(probe, launch, &idle));
    while (busy < long_enough + idle && probe->task.turns < 1 << 15) {
        probe->task.turns = MAX(4 * probe->task.turns, 2);
        TRY(best_time(probe, launch, &busy));
    }
    double count = (double)probe->groups * WORKGROUP * probe->task.turns * OPERATIONS_A_TURN;
    *seconds = (float)((busy - idle) / count);
    return WEFT_OK;
}

static weft_status time_launches_and_traffic(struct probe *probe, float *seconds) {
    double one, many, all;
    probe->task.kind = probe->task.turns = 0;
    probe->groups = 1;
    TRY(best_time(probe, launch, &one));
    probe->launches = 1 + LAUNCHES;
    TRY(best_time(probe, launch, &many));
    probe->launches = 1;
    probe->groups = (uint32_t)(probe->size / sizeof(float) / WORKGROUP);
    TRY(best_time(probe, launch, &all));
    seconds[FIGURE_LAUNCH] = (float)((many - one) / LAUNCHES);
    seconds[FIGURE_TRAFFIC] = (float)((all - one) / (2 * (double)probe->size));
    return WEFT_OK;
}

static weft_status time_kernel(struct probe *probe, bool wide, float *seconds) {
    struct sentence head =
        sentence_format("enable weft_precise; alias Real = %s;\n", wide ? "f64" : "f32");
    size_t length = strlen(head.string), size = strlen(calibrate_text) + 1;
    char *text = memory_alloc(length + size);
    if (!text)
        return FAIL_MEMORY();
    memcpy(text, head.string, length);
    memcpy(text + length, calibrate_text, size);
    weft_status status =
        kernel_create_from_text(probe->device, "calibrate.wgsl", text, NULL, &probe->kernel);
    memory_free(text);
    probe->launches = 1;
    for (uint32_t kind = 0; kind < OPERATION_KINDS / 2 && status == WEFT_OK; kind++) {
        probe->task.kind = kind;
        status = time_operation(probe, &seconds[FIGURE_OPERATION + 2 * kind + wide]);
    }
    if (status == WEFT_OK && !wide)
        status = time_launches_and_traffic(probe, seconds);
    weft_kernel_release(probe->kernel);
    return status;
}

static weft_status launch_nothing(void *context, struct stream_chunk chunk) {
    (void)context;
    (void)chunk;
    return WEFT_OK;
}

static weft_status stream_through(struct job *job, void *context) {
    const struct probe *probe = context;
    struct stream_array array = {1, .read = true, .written = true, .host = probe->host};
    return stream_run(job, &(struct stream){probe->size, WORKGROUP, .arrays = &array,
                                            .array_count = 1, .launch = launch_nothing});
}

static weft_status go_there_and_back(struct probe *probe) {
    return job_run(WEFT_OPTIONS(weft_job_options, .device = probe->device),
                   &(struct work){"calibration"}, &(struct job_methods){stream_through}, probe);
}

static weft_status time_transfers(struct probe *probe, float *seconds) {
    double large, small;
    uint64_t size = probe->size;
    if (!(probe->host = memory_aligned(size)))
        return FAIL_MEMORY();
    bulk_fill(probe->host, 0, size);
    TRY(best_time(probe, go_there_and_back, &large));
    probe->size = WORKGROUP;
    TRY(best_time(probe, go_there_and_back, &small));
    seconds[FIGURE_WAIT] = (float)small;
    seconds[FIGURE_TRANSFER] = (float)((large - small) / (2 * (double)size));
    return WEFT_OK;
}

static weft_status measure(struct probe *probe, float *seconds) {
    const uint64_t least = 4096 * WORKGROUP * sizeof(double);
    probe->size = MIN(device_room(probe->device) / 4 * 3, LARGEST) / least * least;
    TRY(weft_buffer_create(probe->device, probe->size = MAX(probe->size, least), NULL,
                           &probe->values));
    TRY(time_kernel(probe, false, seconds));
    if (weft_device_get_info(probe->device)->features & WEFT_FEATURE_F64)
        TRY(time_kernel(probe, true, seconds));
    weft_buffer_release(probe->values);
    probe->values = NULL;
    return device_is_cpu(probe->device) ? WEFT_OK : time_transfers(probe, seconds);
}

weft_status weft_device_calibrate(weft_device *device) {
    REQUIRE(device);
    const weft_device_info *info = weft_device_get_info(device);
    struct probe probe = {device};
    struct figures measured = {{0}};
    /* Work that is long enough for its device to matter ends up as native code. */
    weft_device *native;
    if (!strcmp(info->id, "cpu") && shared_device("cpu:native", &native) == WEFT_OK)
        probe.device = native;
    weft_status status = measure(&probe, measured.seconds);
    weft_buffer_release(probe.values);
    memory_free(probe.host);
    TRY(status);
    struct profile *profile = profile_of(info);
    if (!profile)
        return FAIL_MEMORY();
    profile_set(profile, &measured);
    return WEFT_OK;
}
