#include "backend/sequence.h"

#include "base/clock.h"

#include <math.h>

void sequence_init(struct sequence *sequence, const struct sequence_driver *driver) {
    sequence->driver = driver;
    mutex_init(&sequence->lock);
}

void sequence_destroy(struct sequence *sequence) {
    if (!sequence->driver)
        return;
    for (size_t i = 0; i < SEQUENCE_MARKS; i++)
        if (sequence->marks[i].event)
            sequence->driver->destroy(sequence, sequence->marks[i].event);
    mutex_destroy(&sequence->lock);
}

/* Asks after an event, or the whole queue, which stands for `ticket`. */
static weft_status await(struct sequence *sequence, void *event, uint64_t ticket, bool block) {
    TRY(sequence->driver->await(sequence, event, block));
    uint64_t known = sequence->finished;
    while (known < ticket && !atomic_compare_exchange_weak(&sequence->finished, &known, ticket))
        continue;
    return WEFT_OK;
}

/* Marks all that has been submitted. WEFT_ERROR_TIMEOUT while the oldest mark is still in use. */
static weft_status add_mark(struct sequence *sequence) {
    struct sequence_mark *mark = &sequence->marks[sequence->mark_count % SEQUENCE_MARKS];
    if (mark->ticket > sequence->finished)
        TRY(await(sequence, mark->event, mark->ticket, false));
    if (mark->holders)
        return WEFT_ERROR_TIMEOUT;
    uint64_t ticket = sequence->submitted; /* read first: another thread may be submitting */
    TRY(sequence->driver->record(sequence, &mark->event));
    sequence->marked = mark->ticket = ticket;
    sequence->mark_count++;
    return WEFT_OK;
}

/* The earliest that covers an unfinished ticket. There is one. */
static struct sequence_mark *find_mark(struct sequence *sequence, uint64_t ticket) {
    uint64_t at = sequence->mark_count - 1;
    uint64_t oldest = sequence->mark_count - MIN(sequence->mark_count, SEQUENCE_MARKS);
    while (at > oldest && sequence->marks[(at - 1) % SEQUENCE_MARKS].ticket >= ticket)
        at--;
    return &sequence->marks[at % SEQUENCE_MARKS];
}

/* Keeps a mark for the ticket from being recycled. Gives none if the ticket has finished. */
static weft_status hold(struct sequence *sequence, uint64_t ticket, struct sequence_mark **mark) {
    *mark = NULL;
    mutex_lock(&sequence->lock);
    bool lacks_mark = ticket > sequence->marked && ticket > sequence->finished;
    weft_status status = lacks_mark ? add_mark(sequence) : WEFT_OK;
    if (status == WEFT_OK && ticket > sequence->finished) {
        *mark = find_mark(sequence, ticket);
        (*mark)->holders++;
    }
    mutex_unlock(&sequence->lock);
    return status;
}

static void let_go(struct sequence *sequence, struct sequence_mark *mark) {
    if (!mark)
        return;
    mutex_lock(&sequence->lock);
    mark->holders--;
    mutex_unlock(&sequence->lock);
}

static weft_status hold_patiently(struct sequence *sequence, uint64_t ticket,
                                  struct sequence_mark **mark) {
    struct patience patience = {INFINITY};
    weft_status status;
    do
        status = hold(sequence, ticket, mark);
    while (status == WEFT_ERROR_TIMEOUT && patience_pause(&patience));
    return status;
}

weft_status sequence_follow(struct sequence *sequence, struct sequence *other, uint64_t ticket) {
    if (other == sequence || ticket <= other->finished)
        return WEFT_OK;
    struct sequence_mark *mark;
    TRY(hold_patiently(other, ticket, &mark));
    weft_status status = mark ? sequence->driver->follow(sequence, mark->event) : WEFT_OK;
    let_go(other, mark);
    return status;
}

weft_status sequence_advance(struct sequence *sequence, uint64_t ticket, bool marked) {
    atomic_store_explicit(&sequence->submitted, ticket, memory_order_release);
    if (!marked)
        return WEFT_OK;
    struct sequence_mark *mark;
    TRY(hold_patiently(sequence, ticket, &mark));
    let_go(sequence, mark);
    return WEFT_OK;
}

/* A queue that is busy at a poll gets a mark, or later work could keep it busy for ever. */
static weft_status try_to_reach(struct sequence *sequence, uint64_t ticket, bool block) {
    if (ticket > sequence->marked) {
        weft_status status = await(sequence, NULL, sequence->submitted, block);
        if (status != WEFT_ERROR_TIMEOUT)
            return status;
    }
    struct sequence_mark *mark;
    TRY(hold(sequence, ticket, &mark));
    weft_status status = mark ? await(sequence, mark->event, mark->ticket, block) : WEFT_OK;
    let_go(sequence, mark);
    return status;
}

/* None of the drivers has a wait with a time-out, so that one polls. */
weft_status sequence_wait(struct sequence *sequence, uint64_t *ticket, double seconds) {
    struct patience patience = {seconds};
    while (*ticket > sequence->finished) {
        weft_status status = try_to_reach(sequence, *ticket, isinf(seconds));
        if (status != WEFT_OK && (status != WEFT_ERROR_TIMEOUT || !patience_pause(&patience)))
            return status;
    }
    *ticket = sequence->finished;
    return WEFT_OK;
}
