/* Submitting a batch: its steps become commands once, and the driver may bake those. */
#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch.h"
#include "runtime/schedule.h"
#include "runtime/timeline.h"

struct replay {
    struct arena arena;
    LIST(struct command) commands;
    struct backend_baked *baked;
    bool has_run, was_offered; /* to bake */
    struct retiree retiree;
};

static void destroy(weft_device *device, struct retiree *retiree) {
    struct replay *replay = CHAIN_ITEM(retiree, struct replay, retiree);
    if (replay->baked)
        device->backend->drop_baked(device->native, replay->baked);
    arena_free(&replay->arena);
    memory_free(replay);
}

void batch_drop_replay(weft_batch *batch) {
    if (!batch->replay)
        return;
    batch->replay->retiree = (struct retiree){.ticket = batch->retiree.ticket, .destroy = destroy};
    mutex_lock(batch->device->books);
    retire(batch->device, &batch->replay->retiree);
    mutex_unlock(batch->device->books);
    batch->replay = NULL;
}

/* The steps' indices, by wave and then as they were added. There are no more waves than steps. */
static const uint32_t *order_by_wave(struct arena *arena, const uint32_t *waves, uint32_t count) {
    uint32_t *starts = ARENA_ARRAY(arena, uint32_t, (size_t)count + 1);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        starts[waves[i] + 1]++;
    for (uint32_t wave = 1; wave < count; wave++)
        starts[wave] += starts[wave - 1];
    for (uint32_t i = 0; i < count; i++)
        order[starts[waves[i]]++] = i;
    return order;
}

static void make_commands(void *context) {
    const weft_batch *batch = context;
    struct replay *replay = batch->replay;
    struct arena *scratch = arena_branch(&replay->arena);
    const uint32_t *waves = schedule_waves(scratch, batch->steps.items, batch->steps.count);
    const uint32_t *order = order_by_wave(scratch, waves, batch->steps.count);
    LIST_FOR (i, &batch->steps) {
        if (i && waves[order[i]] != waves[order[i - 1]])
            LIST_PUSH(&replay->arena, &replay->commands, (struct command){COMMAND_BARRIER});
        struct command part = batch->steps.items[order[i]].command;
        do
            LIST_PUSH(&replay->arena, &replay->commands, part);
        while (command_next_part(batch->device, &part));
    }
    arena_free(scratch);
}

static weft_status make_replay(weft_batch *batch) {
    if (!(batch->replay = memory_zeroed(sizeof *batch->replay)))
        return FAIL_MEMORY();
    weft_status status = arena_run(&batch->replay->arena, make_commands, batch);
    if (status != WEFT_OK)
        batch_drop_replay(batch);
    return status;
}

/* Baking costs more than one plain submission, so it waits for a second unless that is promised. */
static weft_status bake_if_due(const weft_batch *batch) {
    weft_device *device = batch->device;
    struct replay *replay = batch->replay;
    bool due = replay->has_run || batch->options.replayed;
    if (!due || replay->was_offered || !device->backend->bake || !replay->commands.count)
        return WEFT_OK;
    struct backend_baked *baked;
    TRY(device->backend->bake(device->native, replay->commands.items, replay->commands.count,
                              &baked));
    replay->baked = baked;
    replay->was_offered = true;
    return WEFT_OK;
}

static weft_status submit_together(weft_batch *batch, struct submission *submission) {
    if (!batch->replay)
        TRY(make_replay(batch));
    TRY(bake_if_due(batch));
    struct replay *replay = batch->replay;
    submission->commands = replay->commands.items;
    submission->count = replay->commands.count;
    submission->baked = replay->baked;
    TRY(queue_submit(batch->device, submission, batch->buffers.items, batch->buffers.count));
    replay->has_run = true;
    batch->retiree.ticket = submission->ticket;
    LIST_FOR (i, &batch->kernels)
        batch->kernels.items[i]->last_use = submission->ticket;
    return WEFT_OK;
}

static weft_status clear_seconds(weft_batch *batch) {
    timeline_forget(batch->device, batch->seconds, batch->timed_count);
    if (batch->timed_count != batch->added || !batch->seconds) {
        memory_free(batch->seconds);
        batch->timed_count = 0;
        if (!(batch->seconds = memory_alloc(batch->added * sizeof *batch->seconds)))
            return FAIL_MEMORY();
        batch->timed_count = batch->added;
    }
    for (uint32_t i = 0; i < batch->timed_count; i++)
        batch->seconds[i] = 0;
    return WEFT_OK;
}

static weft_status submit_one_by_one(weft_batch *batch, struct submission *submission) {
    if (batch->options.timed)
        TRY(clear_seconds(batch));
    LIST_FOR (i, &batch->steps)
        TRY(step_submit(batch->device, &batch->steps.items[i], (struct submission){QUEUE_COMPUTE},
                        batch->seconds ? &batch->seconds[batch->numbers.items[i]] : NULL));
    return queue_submit(batch->device, submission, NULL, 0);
}

static weft_status submit(weft_batch *batch, struct submission *submission) {
    weft_device *device = batch->device;
    TRY(device_check(device));
    device_lock(device);
    weft_status status = batch->options.timed || device->timing
                             ? submit_one_by_one(batch, submission)
                             : submit_together(batch, submission);
    device_unlock(device);
    return status;
}

weft_status weft_batch_submit(weft_batch *batch, weft_ticket *out_ticket) {
    if (out_ticket)
        *out_ticket = 0;
    REQUIRE(batch);
    struct submission submission = {QUEUE_COMPUTE, .marked = out_ticket, .lasting = true};
    TRY(submit(batch, &submission));
    if (out_ticket)
        *out_ticket = submission.ticket;
    return WEFT_OK;
}

weft_status batch_run(weft_batch *batch) {
    return submit(batch, &(struct submission){QUEUE_COMPUTE});
}

weft_status weft_batch_get_seconds(weft_batch *batch, double *seconds, size_t count) {
    REQUIRE(batch);
    if (count)
        REQUIRE(seconds);
    if (!batch->seconds)
        return FAIL(WEFT_ERROR_ARGUMENT, "the batch %s",
                    batch->options.timed ? "has not been submitted"
                                         : "was not created with the option `timed`");
    if (count != batch->timed_count)
        return FAIL(WEFT_ERROR_ARGUMENT, "the batch was submitted with %u steps, not %zu",
                    (unsigned)batch->timed_count, count);
    TRY(timeline_read(batch->device));
    for (size_t i = 0; i < count; i++)
        seconds[i] = batch->seconds[i];
    return WEFT_OK;
}
