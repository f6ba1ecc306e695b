#include "backend/cpu/queue.h"

#include "backend/cpu/debug/unwritten.h"
#include "backend/cpu/openblas.h"
#include "base/bulk.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>

static weft_status run_command(struct cpu_queue *queue, const struct command *command) {
    if (command->kind == COMMAND_DISPATCH)
        return run_grid(command, &queue->worker_memory);
    unwritten_follow(command);
    if (command->kind == COMMAND_COPY)
        bulk_copy(range_on_host(&command->copy.to), range_on_host(&command->copy.from),
                  command->copy.to.size);
    else if (command->kind == COMMAND_FILL)
        bulk_fill(range_on_host(&command->fill.range), command->fill.word,
                  command->fill.range.size);
    else if (command->kind == COMMAND_PRODUCT)
        openblas_multiply(command);
    else if (command->kind == COMMAND_TIMESTAMP)
        ((double *)command->timestamp.memory->host)[command->timestamp.index] = clock_seconds();
    return WEFT_OK;
}

static weft_status run_task(struct cpu_queue *queue, struct cpu_task task) {
    bool changed_memory = false;
    for (size_t i = 0; i < task.count; i++) {
        weft_status status = run_command(queue, &task.commands[i]);
        if (status != WEFT_OK)
            return changed_memory ? WEFT_ERROR_DEVICE : status;
        changed_memory |= task.commands[i].kind != COMMAND_TIMESTAMP;
    }
    return WEFT_OK;
}

static void fail_the_rest(struct cpu_queue *queue, const char *reason) {
    snprintf(queue->failure, sizeof queue->failure, "%s", reason);
    queue->failed = true;
    queue->finished = queue->submitted;
}

static void lock(struct cpu_queue *queue) {
    if (!fork_mutex_lock(&queue->lock))
        return;
    condition_init(&queue->changed);
    queue->has_thread = queue->running = false;
    if (queue->finished < queue->submitted)
        fail_the_rest(queue, "the process was forked while a batch was running");
}

/* With the lock held, runs the next task or else waits for a change. */
static void advance(struct cpu_queue *queue) {
    if (queue->running || queue->finished >= queue->submitted) {
        condition_wait(&queue->changed, &queue->lock.mutex, INFINITY);
        return;
    }
    struct cpu_task task = queue->tasks[(queue->finished + 1) % CPU_QUEUE_LENGTH];
    queue->running = true;
    fork_mutex_unlock(&queue->lock);
    weft_status status = run_task(queue, task);
    lock(queue);
    queue->running = false;
    if (status == WEFT_OK)
        queue->finished++;
    else
        fail_the_rest(queue, weft_last_error());
    condition_wake_all(&queue->changed);
}

static void *serve(void *context) {
    struct cpu_queue *queue = context;
    lock(queue);
    while (!queue->closing)
        advance(queue);
    fork_mutex_unlock(&queue->lock);
    return NULL;
}

weft_status cpu_queue_wait(struct cpu_queue *queue, uint64_t *ticket, double seconds) {
    if (queue->finished < *ticket) {
        double deadline = clock_seconds() + seconds;
        lock(queue);
        while (queue->finished < *ticket && clock_seconds() < deadline)
            if (isinf(seconds))
                advance(queue);
            else
                condition_wait(&queue->changed, &queue->lock.mutex, deadline);
        fork_mutex_unlock(&queue->lock);
    }
    uint64_t finished = queue->finished;
    if (queue->failed)
        return FAIL(WEFT_ERROR_DEVICE, "%s", queue->failure);
    if (finished < *ticket)
        return WEFT_ERROR_TIMEOUT;
    *ticket = finished;
    return WEFT_OK;
}

/* Returns false if there is no thread to leave it to. */
static bool enqueue(struct cpu_queue *queue, struct cpu_task task, uint64_t ticket) {
    lock(queue);
    if (!queue->has_thread)
        queue->has_thread = thread_start(&queue->thread, serve, queue);
    while (ticket - queue->finished > CPU_QUEUE_LENGTH)
        advance(queue);
    bool taken = queue->has_thread && !queue->failed;
    if (taken) {
        queue->tasks[ticket % CPU_QUEUE_LENGTH] = task;
        queue->submitted = ticket;
        condition_wake_all(&queue->changed);
    }
    fork_mutex_unlock(&queue->lock);
    return taken;
}

weft_status cpu_queue_submit(struct cpu_queue *queue, const struct submission *submission) {
    struct cpu_task task = {submission->commands, submission->count};
    uint64_t ticket = submission->ticket, previous = ticket - 1;
    /* A fork came after another thread's work had ended here, but before the runtime counted it. */
    if (queue->finished >= ticket) {
        lock(queue);
        queue->submitted = queue->finished = previous;
        fork_mutex_unlock(&queue->lock);
    }
    bool may_queue = task.count ? submission->lasting : queue->finished < previous;
    if (may_queue && enqueue(queue, task, ticket))
        return WEFT_OK;
    TRY(cpu_queue_wait(queue, &previous, INFINITY));
    TRY(run_task(queue, task));
    /* `submitted` stays behind, so the queue's thread sees nothing to do. */
    atomic_store_explicit(&queue->finished, ticket, memory_order_release);
    return WEFT_OK;
}

void cpu_queue_close(struct cpu_queue *queue) {
    lock(queue);
    queue->closing = true;
    condition_wake_all(&queue->changed);
    fork_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        thread_join(&queue->thread);
    memory_free(queue->worker_memory.bytes);
}
