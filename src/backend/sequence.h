/* Tickets for a queue that runs in order, and whose driver has only events: CUDA's, HIP's and
 * OpenCL's. An event that is recorded for a ticket is a mark. They cost the device time, so a
 * ticket gets one only when it is asked for or needed. */
#ifndef WEFT_BACKEND_SEQUENCE_H
#define WEFT_BACKEND_SEQUENCE_H

#include "backend/backend.h"
#include "base/thread.h"

#include <stdatomic.h>

/* With this many marks unfinished, a submission that needs another blocks. */
enum { SEQUENCE_MARKS = 256 };

struct sequence;

struct sequence_driver {
    /* Makes *event stand for all that the queue holds. It is NULL, or a finished one to recycle. */
    weft_status (*record)(struct sequence *sequence, void **event);
    /* WEFT_ERROR_TIMEOUT if the event has not finished and `block` is false. A NULL event is all
     * that the queue holds. */
    weft_status (*await)(struct sequence *sequence, void *event, bool block);
    /* Holds the queue's later work back until another queue's event has finished. */
    weft_status (*follow)(struct sequence *sequence, void *event);
    void (*destroy)(struct sequence *sequence, void *event);
};

struct sequence_mark {
    uint64_t ticket;
    void *event;
    unsigned holders; /* threads that use the event outside the lock */
};

/* The first member of a backend's queue. */
struct sequence {
    const struct sequence_driver *driver;
    _Atomic uint64_t submitted, marked, finished; /* the latest ticket of each kind */
    struct mutex lock;                            /* guards the rest */
    uint64_t mark_count;                          /* ever made */
    struct sequence_mark marks[SEQUENCE_MARKS];   /* a ring */
};

/* On zeroed memory. */
void sequence_init(struct sequence *sequence, const struct sequence_driver *driver);

/* Does nothing to zeroed memory. */
void sequence_destroy(struct sequence *sequence);

/* Holds the queue's later work back until a ticket of another's has finished. */
weft_status sequence_follow(struct sequence *sequence, struct sequence *other, uint64_t ticket);

/* Once all of a submission's work is in the queue. */
weft_status sequence_advance(struct sequence *sequence, uint64_t ticket, bool marked);

/* The `wait` of `struct backend`. */
weft_status sequence_wait(struct sequence *sequence, uint64_t *ticket, double seconds);

#endif
