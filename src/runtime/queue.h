/* Submitting work in the order that its buffers ask for, and waiting for it. */
#ifndef WEFT_RUNTIME_QUEUE_H
#define WEFT_RUNTIME_QUEUE_H

#include "backend/backend.h"

#include <stdatomic.h>

/* All zero is a device that has had no work. */
struct queues {
    atomic_uint_fast64_t submitted[QUEUE_COUNT], finished[QUEUE_COUNT];
    struct tickets awaited[QUEUE_COUNT]; /* what each queue has already been made to wait for */
    atomic_bool failing, failed;         /* the first is set before `failure` is written */
    char failure[FAILURE_SIZE];
};

/* Some bytes of a root buffer's memory, as a command uses them. */
struct use {
    weft_buffer *root; /* NULL for bytes of the host's */
    uint64_t offset, size;
    bool writes;
};

/* Fills in the submission's ticket, adds what `uses` must wait for to its `after`, and submits it.
 * The caller holds the device's lock. */
weft_status queue_submit(weft_device *device, struct submission *submission, const struct use *uses,
                         size_t use_count);

/* Has the compute queue wait for a buffer's work so far, and counts all that it now holds as work
 * on the buffer. */
weft_status queue_gather(weft_buffer *root);

struct tickets queue_all_submitted(const weft_device *device);

/* WEFT_ERROR_TIMEOUT leaves no message. */
weft_status queue_wait(weft_device *device, struct tickets tickets, double seconds);

/* Whether the device no longer uses what this work uses, as far as is known without asking it. That
 * also holds once it has failed. */
bool queue_is_past(const weft_device *device, struct tickets tickets);

/* The same after a wait of 0 or INFINITY seconds. A failure is left for the next call to report. */
bool queue_gets_past(weft_device *device, struct tickets tickets, double seconds);

#endif
