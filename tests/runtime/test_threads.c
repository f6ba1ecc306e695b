/* One device under many threads, and forks in their midst. CI also runs this under TSan. */
#include "base/common.h"
#include "base/thread.h"
#include "support/buffers.h"
#include "support/folder.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 8, WORDS = 1024 };

static const char square_source[] = BUFFER("array<u32>") KERNEL("64", "o[id.x] *= o[id.x];");

struct round {
    weft_module *module;
    weft_kernel *kernel;
    weft_buffer *buffer;
    weft_batch *batch;
};

static weft_status square(struct round *round, uint32_t *words, uint32_t way) {
    weft_ticket ticket;
    weft_memory_usage usage = {sizeof usage};
    TRY(weft_module_create(square_source, NULL, &round->module));
    TRY(weft_kernel_create(test_device, round->module, NULL, &round->kernel));
    TRY(weft_buffer_create(test_device, (1 + way % 5) * WORDS * sizeof *words, NULL,
                           &round->buffer));
    TRY(weft_buffer_write(round->buffer, 0, words, WORDS * sizeof *words));
    if (way % 2) {
        TRY(weft_kernel_dispatch(round->kernel, BOUND(round->buffer), GROUPS(WORDS / 64)));
        TRY(weft_device_mark(test_device, &ticket));
    } else {
        TRY(weft_batch_create(test_device, WEFT_OPTIONS(weft_batch_options, .replayed = way % 4),
                              &round->batch));
        TRY(weft_batch_dispatch(round->batch, round->kernel, BOUND(round->buffer),
                                GROUPS(WORDS / 64)));
        TRY(weft_batch_submit(round->batch, &ticket));
    }
    if (way % 3)
        TRY(weft_device_wait_for(test_device, ticket, way % 3 == 1 ? 100 : INFINITY));
    TRY(way % 16 ? weft_device_get_usage(test_device, &usage) : weft_device_trim(test_device));
    return weft_buffer_read(round->buffer, 0, words, WORDS * sizeof *words);
}

static bool gets_own_squares(uint32_t first) {
    struct round round = {0};
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first + i;
    bool right = square(&round, words, first) == WEFT_OK;
    for (uint32_t i = 0; i < WORDS; i++)
        right &= words[i] == (first + i) * (first + i);
    weft_module_release(round.module);
    weft_kernel_release(round.kernel);
    weft_buffer_release(round.buffer);
    weft_batch_release(round.batch);
    return right;
}

struct worker {
    struct thread thread;
    uint32_t next, step, rounds; /* with no rounds, until `stop` */
    bool failed;
};

static atomic_bool stop;

static void *work(void *context) {
    struct worker *worker = context;
    for (uint32_t i = 0; worker->rounds ? i < worker->rounds : !stop; i++)
        worker->failed |= !gets_own_squares(worker->next += worker->step);
    return NULL;
}

static void join_all(struct worker *workers, size_t count) {
    stop = true;
    for (size_t i = 0; i < count; i++)
        thread_join(&workers[i].thread);
    stop = false;
    for (size_t i = 0; i < count; i++)
        assert_false(workers[i].failed);
}

static void threads_share_a_device(void **state) {
    (void)state;
    weft_kernel *kept = kernel_on(test_device, square_source);
    struct worker workers[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.next = 1001 * i, .step = 1, .rounds = 40};
        assert_true(thread_start(&workers[i].thread, work, &workers[i]));
    }
    join_all(workers, THREADS);
    weft_kernel_release(kept);
    assert_int_equal(usage_of(test_device).used, 0);
}

static bool works_in_child(void *context) {
    (void)context;
    if (weft_device_get_info(test_device)->kind == WEFT_DEVICE_CPU)
        return gets_own_squares(3) && gets_own_squares(16);
    return !gets_own_squares(3) && strstr(weft_last_error(), "forked");
}

/* The threads submit no batches, since a child cannot finish one that was running. */
static void a_fork_among_busy_threads_never_hangs(void **state) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip_because("the sanitizer's own allocator does not survive a fork among threads");
#endif
    weft_kernel *kept = kernel_on(test_device, square_source);
    struct worker workers[2];
    for (uint32_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (struct worker){.next = 1, .step = 2};
        assert_true(thread_start(&workers[i].thread, work, &workers[i]));
    }
    for (int i = 0; i < 12; i++)
        assert_child_succeeds(child_start(works_in_child, state));
    join_all(workers, COUNT_OF(workers));
    weft_kernel_release(kept);
}

static bool sees_all_or_an_error(void *buffer) {
    uint32_t word;
    if (weft_buffer_read(buffer, 0, &word, sizeof word) == WEFT_OK)
        return word == 200;
    return strstr(weft_last_error(), "forked");
}

static void a_child_never_sees_half_a_batch(void **state) {
    (void)state;
    weft_kernel *kernel = kernel_on(test_device, INCREMENT_SOURCE);
    weft_buffer *buffer = zeroed_buffer(test_device, 64 * KIB);
    weft_batch *batch;
    assert_ok(weft_batch_create(test_device, NULL, &batch));
    for (int i = 0; i < 200; i++)
        assert_ok(weft_batch_dispatch(batch, kernel, BOUND(buffer), GROUPS(256)));
    assert_ok(weft_batch_submit(batch, NULL));
    assert_child_succeeds(child_start(sees_all_or_an_error, buffer));
    assert_int_equal(word_at(buffer, 0), 200);
    weft_batch_release(batch);
    weft_buffer_release(buffer);
    weft_kernel_release(kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_device),
        cmocka_unit_test(a_fork_among_busy_threads_never_hangs),
        cmocka_unit_test(a_child_never_sees_half_a_batch),
    };
    return run_on_each_device_and_simulated(tests);
}
