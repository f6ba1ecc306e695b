#include "base/error.h"
#include "runtime/objects.h"
#include "runtime/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Work that did not run leaves a gap in what later work relies on, so the first failure ends all.
 */
static weft_status note_failure(weft_device *device, weft_status status) {
    struct queues *queues = &device->queues;
    if (status == WEFT_ERROR_DEVICE && !atomic_exchange(&queues->failing, true)) {
        snprintf(queues->failure, sizeof queues->failure, "%s", weft_last_error());
        queues->failed = true;
    }
    return status;
}

static void note_finished(struct queues *queues, enum queue queue, uint64_t ticket) {
    uint_fast64_t seen = queues->finished[queue];
    while (seen < ticket && !atomic_compare_exchange_weak(&queues->finished[queue], &seen, ticket))
        continue;
}

static void find_what_comes_first(const struct queues *queues, struct submission *submission,
                                  const struct use *uses, size_t use_count) {
    for (enum queue other = 0; other < QUEUE_COUNT; other++) {
        uint64_t *after = &submission->after.of[other];
        uint64_t settled =
            MAX(queues->awaited[submission->queue].of[other], queues->finished[other]);
        if (other == submission->queue || queues->submitted[other] <= settled) {
            *after = 0;
            continue;
        }
        for (const struct use *use = uses; use < uses + use_count; use++)
            if (use->root)
                *after = MAX(*after, use->root->last_use[other]);
        *after = *after > settled ? *after : 0;
    }
}

weft_status queue_submit(weft_device *device, struct submission *submission, const struct use *uses,
                         size_t use_count) {
    struct queues *queues = &device->queues;
    enum queue queue = submission->queue;
    uint64_t ticket = submission->ticket = queues->submitted[queue] + 1;
    TRY(device_check(device));
    find_what_comes_first(queues, submission, uses, use_count);
    TRY(note_failure(device, device->backend->submit(device->native, submission)));
    atomic_store_explicit(&queues->submitted[queue], ticket, memory_order_release);
    for (enum queue other = 0; other < QUEUE_COUNT; other++)
        if (submission->after.of[other])
            queues->awaited[queue].of[other] = submission->after.of[other];
    for (size_t i = 0; i < use_count; i++)
        if (uses[i].root)
            atomic_store_explicit(&uses[i].root->last_use[queue], ticket, memory_order_release);
    if (device_is_cpu(device) && submission->count && !submission->lasting)
        note_finished(queues, queue, ticket);
    return WEFT_OK;
}

weft_status queue_gather(weft_buffer *root) {
    device_lock(root->device);
    weft_status status =
        queue_submit(root->device, &(struct submission){QUEUE_COMPUTE}, &(struct use){root}, 1);
    device_unlock(root->device);
    return status;
}

struct tickets queue_all_submitted(const weft_device *device) {
    struct tickets tickets;
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        tickets.of[queue] = device->queues.submitted[queue];
    return tickets;
}

weft_status queue_wait(weft_device *device, struct tickets tickets, double seconds) {
    TRY(device_check(device));
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++) {
        uint64_t *ticket = &tickets.of[queue];
        if (*ticket <= device->queues.finished[queue])
            continue;
        TRY(note_failure(device, device->backend->wait(device->native, queue, ticket, seconds)));
        note_finished(&device->queues, queue, *ticket);
    }
    return WEFT_OK;
}

bool queue_is_past(const weft_device *device, struct tickets tickets) {
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        if (tickets.of[queue] > device->queues.finished[queue])
            return device->queues.failed;
    return true;
}

bool queue_gets_past(weft_device *device, struct tickets tickets, double seconds) {
    if (queue_is_past(device, tickets))
        return true;
    weft_status status = queue_wait(device, tickets, seconds);
    if (status == WEFT_OK || status == WEFT_ERROR_TIMEOUT)
        return status == WEFT_OK;
    /* A wait that fails for any reason leaves no way to tell when the memory is free. */
    note_failure(device, WEFT_ERROR_DEVICE);
    return true;
}

weft_status weft_device_wait(weft_device *device) {
    REQUIRE(device);
    TRY(queue_wait(device, queue_all_submitted(device), INFINITY));
    /* Or what was released in flight would be held until the next allocation, however large. */
    mutex_lock(device->books);
    pool_settle(device);
    retire_collect(device);
    mutex_unlock(device->books);
    return timeline_catch_up(device);
}

weft_status weft_device_mark(weft_device *device, weft_ticket *out_ticket) {
    REQUIRE(device);
    REQUIRE(out_ticket);
    device_lock(device);
    struct submission mark = {QUEUE_COMPUTE, .after = queue_all_submitted(device), .marked = true};
    weft_status status = queue_submit(device, &mark, NULL, 0);
    device_unlock(device);
    *out_ticket = status == WEFT_OK ? mark.ticket : 0;
    return status;
}

weft_status weft_device_wait_for(weft_device *device, weft_ticket ticket, double seconds) {
    REQUIRE(device);
    if (ticket > device->queues.submitted[QUEUE_COMPUTE])
        return FAIL(WEFT_ERROR_ARGUMENT, "%s has not given out the ticket %" PRIu64,
                    device->info.id, ticket);
    if (!(seconds >= 0))
        return FAIL(WEFT_ERROR_ARGUMENT, "a time-out is 0 or more seconds, or INFINITY");
    weft_status status = queue_wait(device, (struct tickets){{ticket}}, seconds);
    if (status == WEFT_ERROR_TIMEOUT)
        return FAIL(status, "the work on %s has not finished yet", device->info.id);
    return status == WEFT_OK ? timeline_catch_up(device) : status;
}
