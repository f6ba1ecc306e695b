/* Copies and fills as steps, and the submission of any step. */
#include "runtime/step.h"

#include "base/error.h"
#include "runtime/buffer.h"
#include "runtime/timeline.h"

#include <inttypes.h>

static struct backend_range range_of(struct copy_side side, uint64_t size) {
    return side.buffer ? buffer_range(side.buffer, side.offset, size)
                       : (struct backend_range){.host = side.host, .size = size};
}

static weft_status check_pair(const struct step *step, const weft_buffer *to,
                              const weft_buffer *from) {
    const struct use *written = &step->uses[0], *read = &step->uses[1];
    if (to->device != from->device)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "cannot copy between buffers of two device handles (%s and %s)",
                    from->device->info.id, to->device->info.id);
    if (uses_overlap(written, read))
        return FAIL(WEFT_ERROR_ARGUMENT, "cannot copy between ranges that overlap");
    return WEFT_OK;
}

weft_status step_from_copy(struct step *step, struct copy_side to, struct copy_side from,
                           uint64_t size) {
    if (to.buffer)
        TRY(buffer_check_range(to.buffer, to.offset, size, "write"));
    if (from.buffer)
        TRY(buffer_check_range(from.buffer, from.offset, size, "read"));
    *step = (struct step){
        {COMMAND_COPY, .copy = {range_of(to, size), range_of(from, size)}},
        .uses = step->room,
        .use_count = 2,
        .empty = !size,
        .room = {use_of(to.buffer, to.offset, size, true),
                 use_of(from.buffer, from.offset, size, false)},
    };
    return to.buffer && from.buffer ? check_pair(step, to.buffer, from.buffer) : WEFT_OK;
}

static void make_fill(struct step *step, weft_buffer *buffer, uint64_t offset, uint64_t size,
                      uint32_t word) {
    *step = (struct step){
        {COMMAND_FILL, .fill = {buffer_range(buffer, offset, size), word}},
        .uses = step->room,
        .use_count = 1,
        .empty = !size,
        .room = {use_of(buffer, offset, size, true)},
    };
}

weft_status step_from_fill(struct step *step, weft_buffer *buffer, uint64_t offset, uint64_t size,
                           uint32_t word) {
    TRY(buffer_check_range(buffer, offset, size, "fill"));
    uint64_t start = offset;
    buffer_root(buffer, &start);
    if ((start | size) % sizeof word)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "cannot fill %" PRIu64 " bytes at offset %" PRIu64
                    "%s: both must be multiples of 4",
                    size, start, start == offset ? "" : " of the view's buffer");
    make_fill(step, buffer, offset, size, word);
    return WEFT_OK;
}

weft_status step_submit(weft_device *device, const struct step *step, struct submission how,
                        double *seconds) {
    if (step->empty)
        return device_check(device);
    struct command part = step->command;
    do {
        struct submission submission = {how.queue, .commands = &part, .count = 1,
                                        .marked = how.marked};
        TRY(device->timing || seconds
                ? timeline_submit(device, step, &submission, seconds)
                : queue_submit(device, &submission, step->uses, step->use_count));
        if (step->kernel)
            step->kernel->last_use = submission.ticket;
    } while (command_next_part(device, &part));
    return WEFT_OK;
}

weft_status step_run(weft_device *device, const struct step *step, struct submission how) {
    device_lock(device);
    weft_status status = step_submit(device, step, how, NULL);
    device_unlock(device);
    return status;
}

weft_status buffer_clear(weft_buffer *buffer) {
    struct step step;
    make_fill(&step, buffer, 0, buffer->padded_size, 0);
    return step_run(buffer->device, &step, (struct submission){QUEUE_COMPUTE});
}

weft_status weft_buffer_fill(weft_buffer *buffer, uint64_t offset, uint64_t size, uint32_t word) {
    REQUIRE(buffer);
    struct step step;
    TRY(step_from_fill(&step, buffer, offset, size, word));
    return step_run(buffer->device, &step, (struct submission){QUEUE_COMPUTE});
}
