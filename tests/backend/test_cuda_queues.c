/* The CUDA and HIP backends' tickets and timestamps, through the backend table on fake drivers. */
#include "backend/sequence.h"
#include "base/clock.h"
#include "fake_vendors.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

static struct backend_device *device;
static struct backend_memory on_gpu, staged;
static _Atomic uint64_t submitted[QUEUE_COUNT];
static uint32_t *host;

static void open_gpu(void **state) {
    take_vendor(state);
    weft_device_info info;
    struct backend_limits limits;
    assert_ok(vendor->backend->open("1", &device, &info, &limits));
    on_gpu = (struct backend_memory){MEMORY_DEVICE, 16};
    staged = (struct backend_memory){MEMORY_STAGING, 16};
    assert_ok(vendor->backend->alloc(device, &on_gpu));
    assert_ok(vendor->backend->alloc(device, &staged));
    host = staged.host;
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        submitted[i] = 0;
}

static weft_status wait_for(enum queue queue, uint64_t ticket, double seconds) {
    return vendor->backend->wait(device, queue, &ticket, seconds);
}

static void close_gpu(void) {
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        assert_ok(wait_for(queue, submitted[queue], INFINITY));
    vendor->backend->free(device, &on_gpu);
    vendor->backend->free(device, &staged);
    vendor->backend->close(device);
    assert_left_clean();
}

static struct backend_range word_of(const struct backend_memory *memory, uint64_t index) {
    return (struct backend_range){memory, NULL, 4 * index, 4};
}

static struct command fill(uint32_t word) {
    return (struct command){COMMAND_FILL, .fill = {word_of(&on_gpu, 0), word}};
}

static struct command copy(struct backend_range to, struct backend_range from) {
    return (struct command){COMMAND_COPY, .copy = {to, from}};
}

static weft_status try_submit(struct submission submission) {
    submission.ticket = submitted[submission.queue] + 1;
    TRY(vendor->backend->submit(device, &submission));
    submitted[submission.queue]++;
    return WEFT_OK;
}

static uint64_t submit(struct submission submission, struct command command) {
    submission.commands = &command;
    submission.count = 1;
    assert_ok(try_submit(submission));
    return submitted[submission.queue];
}

static const struct submission plain = {QUEUE_COMPUTE}, marked = {QUEUE_COMPUTE, .marked = true};

static void work_that_is_waited_for_at_once_needs_no_event(void **state) {
    open_gpu(state);
    for (uint32_t i = 0; i < 10; i++) {
        submit(plain, fill(i));
        uint64_t read = submit(plain, copy(word_of(&staged, 0), word_of(&on_gpu, 0)));
        assert_ok(wait_for(QUEUE_COMPUTE, read, i % 2 ? INFINITY : 0));
        assert_int_equal(host[0], i);
    }
    assert_int_equal(fake_cuda.records, 0);
    close_gpu();
}

static void a_marked_ticket_waits_for_nothing_later(void **state) {
    open_gpu(state);
    for (uint32_t i = 1; i <= 6; i++)
        submit(i % 2 ? plain : marked, fill(i));
    submit(plain, fill(7));
    assert_ok(wait_for(QUEUE_COMPUTE, 2, INFINITY));
    assert_int_equal(fake_unfinished(), 5);
    uint64_t ticket = 3;
    assert_ok(vendor->backend->wait(device, QUEUE_COMPUTE, &ticket, 1));
    assert_int_equal(ticket, 4);
    assert_int_equal(fake_unfinished(), 3);
    close_gpu();
}

static void queues_follow_each_other_and_no_further(void **state) {
    open_gpu(state);
    for (uint32_t round = 0; round < 4; round++) {
        bool mark = round % 2;
        host[0] = 100 + round;
        uint64_t up = submit((struct submission){QUEUE_UPLOAD, .marked = mark},
                             copy(word_of(&on_gpu, 1), word_of(&staged, 0)));
        uint64_t moved =
            submit((struct submission){QUEUE_COMPUTE, .after.of[QUEUE_UPLOAD] = up, .marked = mark},
                   copy(word_of(&on_gpu, 2), word_of(&on_gpu, 1)));
        uint64_t down =
            submit((struct submission){QUEUE_DOWNLOAD, .after.of[QUEUE_COMPUTE] = moved},
                   copy(word_of(&staged, 1), word_of(&on_gpu, 2)));
        submit(plain, fill(0));
        assert_ok(wait_for(QUEUE_DOWNLOAD, down, INFINITY));
        assert_int_equal(host[1], 100 + round);
        assert_int_equal(fake_unfinished(), 1);
    }
    close_gpu();
}

static void the_fake_notices_a_missing_order(void **state) {
    open_gpu(state);
    submit(plain, fill(1));
    submit((struct submission){QUEUE_DOWNLOAD}, copy(word_of(&staged, 0), word_of(&on_gpu, 0)));
    assert_int_equal(fake_cuda.races, 1);
    fake_cuda.races = 0;
    close_gpu();
}

static void a_wait_times_out_and_later_work_cannot_starve_it(void **state) {
    open_gpu(state);
    fake_cuda.held = true;
    uint64_t first = submit(plain, fill(1));
    assert_int_equal(wait_for(QUEUE_COMPUTE, first, 0), WEFT_ERROR_TIMEOUT);
    double start = clock_seconds();
    assert_int_equal(wait_for(QUEUE_COMPUTE, first, 0.005), WEFT_ERROR_TIMEOUT);
    assert_true(clock_seconds() - start >= 0.005);
    assert_int_equal(fake_cuda.records, 1);
    submit(plain, fill(2));
    fake_cuda.held = false;
    assert_ok(wait_for(QUEUE_COMPUTE, first, 0));
    assert_int_equal(fake_unfinished(), 1);
    close_gpu();
}

static void *release_soon(void *unused) {
    usleep(5000);
    fake_cuda.held = false;
    return unused;
}

static void events_are_bounded_and_only_a_submission_waits_for_one(void **state) {
    open_gpu(state);
    int live = fake_cuda.live;
    fake_cuda.held = true;
    for (uint32_t i = 0; i < 2 * SEQUENCE_MARKS; i++)
        assert_int_equal(wait_for(QUEUE_COMPUTE, submit(plain, fill(i)), 0), WEFT_ERROR_TIMEOUT);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, release_soon, NULL), 0);
    uint64_t first = submit(marked, fill(0));
    assert_false(fake_cuda.held);
    pthread_join(thread, NULL);
    for (uint32_t i = 1; i < 2 * SEQUENCE_MARKS; i++)
        submit(marked, fill(i));
    assert_int_equal(fake_cuda.live, live + SEQUENCE_MARKS);
    assert_ok(wait_for(QUEUE_COMPUTE, first + SEQUENCE_MARKS + 9, INFINITY));
    assert_int_equal(fake_unfinished(), SEQUENCE_MARKS - 10);
    close_gpu();
}

enum { SHARED_TICKETS = 3000 };

/* Ticket N writes N into the Nth word. */
static void *watch(void *memory) {
    const uint32_t *words = memory;
    static const double patiences[] = {0, INFINITY, 1e-5};
    for (uint64_t turn = 0, ticket = 0; ticket < SHARED_TICKETS; turn++) {
        ticket = submitted[QUEUE_COMPUTE];
        weft_status status =
            vendor->backend->wait(device, QUEUE_COMPUTE, &ticket, patiences[turn % 3]);
        if (status != WEFT_ERROR_TIMEOUT && (status != WEFT_OK || words[ticket] != ticket))
            return NULL;
        sched_yield();
    }
    return memory;
}

static void threads_wait_while_another_submits(void **state) {
    open_gpu(state);
    static uint32_t words[SHARED_TICKETS + 1];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = 0;
    struct backend_memory wrapped = {MEMORY_WRAPPED, sizeof words, .host = words};
    assert_ok(vendor->backend->alloc(device, &wrapped));
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, watch, words), 0);
    for (uint32_t i = 1; i <= SHARED_TICKETS; i++) {
        submit(i % 3 ? marked : plain,
               (struct command){COMMAND_FILL, .fill = {word_of(&wrapped, i), i}});
        if (i % 100 == 0)
            sched_yield();
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *right;
        pthread_join(threads[i], &right);
        assert_non_null(right);
    }
    assert_ok(wait_for(QUEUE_COMPUTE, SHARED_TICKETS, INFINITY));
    vendor->backend->free(device, &wrapped);
    close_gpu();
}

static void only_a_submission_that_started_nothing_may_be_tried_again(void **state) {
    open_gpu(state);
    const struct command commands[] = {fill(1), {COMMAND_BARRIER}, fill(2)};
    const struct submission submission = {QUEUE_COMPUTE, .commands = commands, 3, .marked = true};
    fake_cuda.failing_call = fake_cuda.calls + 1;
    assert_fails(try_submit(submission), WEFT_ERROR_MEMORY, "MemsetD32Async");
    assert_int_equal(fake_unfinished(), 0);
    for (int call = 2; call <= 4; call++) {
        fake_cuda.failing_call = fake_cuda.calls + call;
        assert_fails(try_submit(submission), WEFT_ERROR_DEVICE, vendor->out_of_memory);
        submit(plain, fill(0));
    }
    close_gpu();
}

static void timestamps_stay_exact_an_hour_after_the_first(void **state) {
    open_gpu(state);
    const double times[] = {10, 3610, 3610.000002, 3610.000001};
    struct backend_memory stamps = {MEMORY_TIMESTAMPS, COUNT_OF(times)};
    assert_ok(vendor->backend->alloc(device, &stamps));
    for (uint32_t i = 0; i < COUNT_OF(times); i++) {
        fake_cuda.now = times[i];
        struct command stamp = {COMMAND_TIMESTAMP, .timestamp = {&stamps, i}};
        assert_ok(wait_for(i % QUEUE_COUNT, submit((struct submission){i % QUEUE_COUNT}, stamp),
                           INFINITY));
    }
    double got[COUNT_OF(times)];
    assert_ok(vendor->backend->timestamps(device, &stamps, COUNT_OF(times), got));
    assert_true(fabs(got[1] - got[0] - 3600) < 1e-3);
    assert_true(fabs(got[2] - got[1] - 2e-6) < 1e-9);
    assert_true(fabs(got[3] - got[1] - 1e-6) < 1e-9);
    vendor->backend->free(device, &stamps);
    close_gpu();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(work_that_is_waited_for_at_once_needs_no_event),
        ON_BOTH(a_marked_ticket_waits_for_nothing_later),
        ON_BOTH(queues_follow_each_other_and_no_further),
        ON_BOTH(the_fake_notices_a_missing_order),
        ON_BOTH(a_wait_times_out_and_later_work_cannot_starve_it),
        ON_BOTH(events_are_bounded_and_only_a_submission_waits_for_one),
        ON_BOTH(threads_wait_while_another_submits),
        ON_BOTH(only_a_submission_that_started_nothing_may_be_tried_again),
        ON_BOTH(timestamps_stay_exact_an_hour_after_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
