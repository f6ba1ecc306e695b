/* The order of a CPU's work. What outlives its submission runs on a thread of the queue's, or on
 * one that waits for it. The rest runs at once on the thread that submits it. */
#ifndef WEFT_CPU_QUEUE_H
#define WEFT_CPU_QUEUE_H

#include "backend/cpu/grid.h"
#include "base/thread.h"

enum { CPU_QUEUE_LENGTH = 64 };

/* All zero is an empty queue. */
struct cpu_queue {
    struct worker_memory worker_memory; /* for the one thread that runs commands at a time */
    atomic_uint_fast64_t submitted, finished;
    atomic_bool failed;

    struct fork_mutex lock;
    struct condition changed;
    struct thread thread;
    bool has_thread, running, closing;
    char failure[FAILURE_SIZE];
    struct cpu_task {
        const struct command *commands;
        size_t count;
    } tasks[CPU_QUEUE_LENGTH]; /* by ticket */
};

weft_status cpu_queue_submit(struct cpu_queue *queue, const struct submission *submission);
weft_status cpu_queue_wait(struct cpu_queue *queue, uint64_t *ticket, double seconds);
void cpu_queue_close(struct cpu_queue *queue);

#endif
