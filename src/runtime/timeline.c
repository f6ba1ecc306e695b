#include "runtime/timeline.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "compiler/module.h"
#include "runtime/timings.h"
#include "runtime/trace.h"

#include <math.h>
#include <stdio.h>

enum { MOST_UNREAD = 512, STAMPS = 2 * MOST_UNREAD };

struct timed_step {
    uint32_t row; /* in the table */
    enum queue queue;
    double submitted; /* by the host's clock */
    double *seconds;
};

struct timeline {
    struct backend_memory stamps;
    weft_timings *table;
    struct tickets last;
    uint32_t count;
    struct timed_step steps[MOST_UNREAD];
    double seconds[STAMPS];
};

weft_status timeline_check_feature(const weft_device *device) {
    if (device->info.features & WEFT_FEATURE_TIMESTAMPS)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_UNSUPPORTED, "%s (%s) has no timestamps", device->info.id,
                device->info.name);
}

static weft_status create(weft_device *device) {
    struct timeline *timeline = memory_zeroed(sizeof *timeline);
    if (!timeline)
        return FAIL_MEMORY();
    timeline->stamps = (struct backend_memory){MEMORY_TIMESTAMPS, STAMPS};
    weft_status status = timings_start(&timeline->table);
    if (status == WEFT_OK)
        status = device->backend->alloc(device->native, &timeline->stamps);
    if (status == WEFT_OK) {
        device->timeline = timeline;
        return WEFT_OK;
    }
    weft_timings_release(timeline->table);
    memory_free(timeline);
    return status;
}

/* No step starts before it is submitted, and one that finds the device idle starts soon after. */
static double device_to_host_clock(const struct timeline *timeline) {
    double shift = -INFINITY;
    for (size_t i = 0; i < timeline->count; i++)
        shift = fmax(shift, timeline->steps[i].submitted - timeline->seconds[2 * i]);
    return shift;
}

static weft_status read_stamps(weft_device *device) {
    struct timeline *timeline = device->timeline;
    if (!timeline || !timeline->count)
        return device_check(device);
    TRY(queue_wait(device, timeline->last, INFINITY));
    TRY(device->backend->timestamps(device->native, &timeline->stamps, 2 * timeline->count,
                                    timeline->seconds));
    double shift = device_to_host_clock(timeline);
    for (size_t i = 0; i < timeline->count; i++) {
        const struct timed_step *step = &timeline->steps[i];
        double start = timeline->seconds[2 * i];
        double seconds = fmax(timeline->seconds[2 * i + 1] - start, 0);
        if (step->seconds)
            *step->seconds += seconds;
        const char *name = timings_count(timeline->table, step->row, seconds);
        trace_step(device, step->queue, name, start + shift, seconds);
    }
    timeline->count = 0;
    return WEFT_OK;
}

static weft_status find_row(weft_timings *table, const struct step *step, uint32_t *row) {
    const struct command *command = &step->command;
    char name[160];
    if (step->kernel) {
        const weft_module *module = step->kernel->recipe.module;
        snprintf(name, sizeof name, "%s%s%s", module->named ? module->source.name : "",
                 module->named ? ":" : "", step->kernel->entry.name);
        return timings_find(table, name, row);
    }
    if (command->kind == COMMAND_FILL)
        return timings_find(table, "fill", row);
    if (command->kind == COMMAND_PRODUCT)
        return timings_find(table, "matrix product by library", row);
    const struct backend_memory *to = command->copy.to.memory, *from = command->copy.from.memory;
    return timings_find(table,
                        !from || from->kind == MEMORY_STAGING ? "upload"
                        : !to || to->kind == MEMORY_STAGING   ? "download"
                                                              : "copy",
                        row);
}

static bool trace_can_catch_up(const weft_device *device) {
    return trace_is_on() && queue_is_past(device, device->timeline->last);
}

weft_status timeline_submit(weft_device *device, const struct step *step,
                            struct submission *submission, double *seconds) {
    TRY(device_check(device));
    if (!device->timeline)
        TRY(create(device));
    struct timeline *timeline = device->timeline;
    if (timeline->count == MOST_UNREAD)
        TRY(read_stamps(device));
    struct timed_step *timed = &timeline->steps[timeline->count];
    *timed = (struct timed_step){.queue = submission->queue, .seconds = seconds};
    TRY(find_row(timeline->table, step, &timed->row));
    uint32_t index = 2 * timeline->count;
    const struct command commands[] = {
        {COMMAND_TIMESTAMP, .timestamp = {&timeline->stamps, index}},
        *submission->commands,
        {COMMAND_TIMESTAMP, .timestamp = {&timeline->stamps, index + 1}},
    };
    struct submission stamped = *submission;
    stamped.commands = commands;
    stamped.count = COUNT_OF(commands);
    timed->submitted = clock_seconds();
    TRY(queue_submit(device, &stamped, step->uses, step->use_count));
    submission->ticket = timeline->last.of[stamped.queue] = stamped.ticket;
    timeline->count++;
    return trace_can_catch_up(device) ? read_stamps(device) : WEFT_OK;
}

void timeline_forget(weft_device *device, const double *seconds, size_t count) {
    struct timeline *timeline = device->timeline;
    for (size_t i = 0; timeline && i < timeline->count; i++)
        if ((uintptr_t)timeline->steps[i].seconds - (uintptr_t)seconds < count * sizeof *seconds)
            timeline->steps[i].seconds = NULL;
}

weft_status timeline_read(weft_device *device) {
    device_lock(device);
    weft_status status = read_stamps(device);
    device_unlock(device);
    return status;
}

weft_status timeline_catch_up(weft_device *device) {
    if (!device->timeline || !trace_is_on())
        return WEFT_OK;
    device_lock(device);
    weft_status status = trace_can_catch_up(device) ? read_stamps(device) : WEFT_OK;
    device_unlock(device);
    return status;
}

void timeline_free(weft_device *device) {
    struct timeline *timeline = device->timeline;
    if (!timeline)
        return;
    if (trace_is_on())
        read_stamps(device);
    device->backend->free(device->native, &timeline->stamps);
    weft_timings_release(timeline->table);
    memory_free(timeline);
}

weft_status weft_device_set_timing(weft_device *device, bool on) {
    REQUIRE(device);
    TRY(timeline_check_feature(device));
    device->timing = on || trace_is_on();
    return WEFT_OK;
}

weft_status weft_timings_create(weft_device *device, weft_timings **out_timings) {
    REQUIRE(out_timings);
    *out_timings = NULL;
    REQUIRE(device);
    weft_timings *table;
    TRY(timings_start(&table));
    device_lock(device);
    struct timeline *timeline = device->timeline;
    weft_status status = read_stamps(device);
    if (status == WEFT_OK) {
        *out_timings = timeline ? timeline->table : table;
        timings_sort(*out_timings);
        if (timeline)
            timeline->table = table;
    } else {
        weft_timings_release(table);
    }
    device_unlock(device);
    return status;
}
