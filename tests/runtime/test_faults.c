/* Each host allocation and each backend call of one job fails in turn. The job then ends with a
 * status or with the right data, and leaves nothing behind. */
#include "base/memory.h"
#include "support/allocator.h"
#include "support/buffers.h"
#include "support/simulated_gpu.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { WORDS = 80 << 10, BYTES = 4 * WORDS, BUDGET = 1 << 20 };

struct job {
    weft_device *device;
    weft_module *module;
    weft_kernel *kernel;
    weft_buffer *data, *counts, *view, *result;
    weft_batch *batch;
    weft_timings *timings;
};

static uint32_t sent[WORDS], received[WORDS];

static weft_status prepare(struct job *job, const char *id) {
    static unsigned serial; /* so that no cache spares a job its allocations */
    static const uint32_t counts[] = {1, 1, 1};
    char source[1024];
    snprintf(source, sizeof source, "%s // %u", INCREMENT_SOURCE, serial++);
    TRY(test_device_open(id, BUDGET, &job->device));
    TRY(weft_module_create(source, NULL, &job->module));
    TRY(weft_kernel_create(job->device, job->module, NULL, &job->kernel));
    TRY(weft_buffer_create(job->device, BYTES, WEFT_OPTIONS(weft_buffer_options, .data = sent),
                           &job->data));
    TRY(weft_buffer_create(job->device, sizeof counts,
                           WEFT_OPTIONS(weft_buffer_options, .data = counts), &job->counts));
    TRY(weft_buffer_create(job->device, BYTES, NULL, &job->result));
    TRY(weft_buffer_create_view(job->data, 0, 256, &job->view));
    TRY(weft_batch_create(job->device, NULL, &job->batch));
    TRY(weft_batch_dispatch(job->batch, job->kernel, BOUND(job->data), GROUPS(WORDS / 64)));
    TRY(weft_batch_dispatch_indirect(job->batch, job->kernel, BOUND(job->view), job->counts, 0));
    return weft_batch_copy(job->batch, job->result, 0, job->data, 0, BYTES);
}

static weft_status work(struct job *job) {
    weft_ticket ticket;
    TRY(weft_kernel_dispatch(job->kernel, BOUND(job->data), GROUPS(WORDS / 64)));
    TRY(weft_batch_submit(job->batch, NULL));
    TRY(weft_batch_submit(job->batch, &ticket));
    TRY(weft_device_wait_for(job->device, ticket, INFINITY));
    TRY(weft_device_set_timing(job->device, true));
    TRY(weft_batch_submit(job->batch, NULL));
    TRY(weft_timings_create(job->device, &job->timings));
    return weft_buffer_read(job->result, 0, received, BYTES);
}

static void release(struct job *job) {
    weft_device_release(job->device);
    weft_module_release(job->module);
    weft_kernel_release(job->kernel);
    weft_buffer_release(job->data);
    weft_buffer_release(job->counts);
    weft_buffer_release(job->view);
    weft_batch_release(job->batch);
    weft_buffer_release(job->result);
    weft_timings_release(job->timings);
}

static weft_status run_job(const char *id) {
    struct job job = {0};
    memset(received, 0, sizeof received);
    weft_status status = prepare(&job, id);
    if (status == WEFT_OK)
        status = work(&job);
    if (status == WEFT_OK)
        for (uint32_t i = 0; i < WORDS; i += i < 100 ? 1 : 97)
            assert_int_equal(received[i], sent[i] + (i < 64 ? 7 : 4));
    else
        assert_true(*weft_last_error());
    release(&job);
    assert_int_equal(simulation.live_objects, 0);
    return status;
}

static int start(void **state) {
    (void)state;
    for (uint32_t i = 0; i < WORDS; i++)
        sent[i] = i * i;
    failing_allocation = simulation.failing_call = simulation.memory = 0;
    return 0;
}

static void each_host_allocation_may_fail(void **state) {
    (void)state;
    need_wrapped_allocator();
    const char *const ids[] = {"cpu:interp", SIMULATED_GPU_ID};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        uint64_t failures = 0;
        for (failing_allocation = 1;; failing_allocation++) {
            allocations = 0;
            weft_status status = run_job(ids[i]);
            if (allocations < failing_allocation) {
                assert_ok(status);
                break;
            }
            failures += status != WEFT_OK;
            if (status != WEFT_OK)
                assert_true(status == WEFT_ERROR_MEMORY || status == WEFT_ERROR_DEVICE);
        }
        assert_true(failures > 20);
    }
}

static void each_backend_call_may_fail(void **state) {
    (void)state;
    const weft_status failures[] = {WEFT_ERROR_MEMORY, WEFT_ERROR_DEVICE};
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        uint64_t failed = 0;
        simulation.failure = failures[i];
        simulation.failing_call = 0;
        do {
            simulation.failing_call++;
            simulation.calls = 0;
            if (run_job(SIMULATED_GPU_ID) != WEFT_OK) {
                assert_contains(weft_last_error(), "simulated");
                failed++;
            }
        } while (simulation.calls >= simulation.failing_call);
        assert_true(failed > 15);
    }
}

static void a_lost_device_refuses_all_further_work(void **state) {
    (void)state;
    struct job job = {0};
    weft_buffer *buffer;
    assert_ok(prepare(&job, SIMULATED_GPU_ID));
    assert_ok(weft_batch_submit(job.batch, NULL));
    simulation.failure = WEFT_ERROR_DEVICE;
    simulation.failing_call = simulation.calls + 1;
    assert_fails(weft_device_wait(job.device), WEFT_ERROR_DEVICE, "simulated loss");
    uint64_t calls = simulation.calls;
    assert_fails(weft_device_wait(job.device), WEFT_ERROR_DEVICE, "opened anew: simulated loss");
    assert_fails(weft_buffer_read(job.counts, 0, received, 4), WEFT_ERROR_DEVICE, "opened anew");
    assert_fails(weft_batch_submit(job.batch, NULL), WEFT_ERROR_DEVICE, "opened anew");
    assert_fails(weft_buffer_create(job.device, 4, NULL, &buffer), WEFT_ERROR_DEVICE, "anew");
    release(&job);
    assert_int_equal(simulation.calls, calls);
    assert_int_equal(simulation.live_objects, 0);
}

static void the_pool_gives_way_when_the_driver_is_full(void **state) {
    (void)state;
    weft_device *device;
    weft_buffer *refused;
    simulation.memory = 10 * MIB;
    assert_ok(simulated_gpu_open(0, &device));
    weft_buffer_release(zeroed_buffer(device, 6 * MIB));
    weft_buffer *held = zeroed_buffer(device, 8 * MIB), *small = zeroed_buffer(device, MIB);
    assert_fails(weft_buffer_create(device, 3 * MIB, NULL, &refused), WEFT_ERROR_MEMORY,
                 "is full; buffers use 9437184 bytes");
    assert_int_equal(word_at(held, 5), 0);
    weft_buffer_release(held);
    weft_buffer_release(small);
    weft_device_release(device);
}

static void repeat_all(struct job *job) {
    weft_buffer *temporary = zeroed_buffer(job->device, 1000);
    assert_ok(weft_buffer_write(temporary, 0, sent, 1000));
    assert_ok(weft_kernel_dispatch(job->kernel, BOUND(temporary), GROUPS(4)));
    assert_ok(weft_batch_submit(job->batch, NULL));
    assert_ok(weft_buffer_read(temporary, 0, received, 1000));
    weft_buffer_release(temporary);
}

static void repeated_work_allocates_nothing(void **state) {
    (void)state;
    need_wrapped_allocator();
    struct job job = {0};
    assert_ok(prepare(&job, test_device_id));
    /* Long enough to go round a backend's rings. */
    for (int i = 0; i < 80; i++)
        repeat_all(&job);
    uint64_t on_host = allocations, on_device = usage_of(job.device).allocations;
    for (int i = 0; i < 20; i++)
        repeat_all(&job);
    assert_int_equal(allocations, on_host);
    assert_int_equal(usage_of(job.device).allocations, on_device);
    release(&job);
}

static void dispatches_with_no_wait_hold_no_more_memory(void **state) {
    (void)state;
    need_wrapped_allocator();
    /* A driver that runs on the CPU takes a tenth of a millisecond for each. */
    bool slow = weft_device_get_info(test_device)->kind == WEFT_DEVICE_SOFTWARE;
    uint32_t half = slow ? 2000 : 50000;
    weft_kernel *kernel = kernel_on(test_device, INCREMENT_SOURCE);
    weft_buffer *buffer = zeroed_buffer(test_device, 256);
    uint64_t before = 0;
    for (uint32_t i = 0; i < 2 * half; i++) {
        before = i == half ? allocations : before;
        assert_ok(weft_kernel_dispatch(kernel, BOUND(buffer), GROUPS(1)));
    }
    assert_int_equal(allocations, before);
    assert_int_equal(word_at(buffer, 0), 2 * half);
    weft_buffer_release(buffer);
    weft_kernel_release(kernel);
}

/* Sanitized runs also find what the host leaks. */
static void opening_and_closing_leaves_nothing(void **state) {
    (void)state;
    for (int i = 0; i < 300; i++)
        assert_ok(run_job(i % 2 ? SIMULATED_GPU_ID : "cpu:interp"));
    assert_int_equal(simulation.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_host_allocation_may_fail, start, start),
        cmocka_unit_test_setup_teardown(each_backend_call_may_fail, start, start),
        cmocka_unit_test_setup_teardown(a_lost_device_refuses_all_further_work, start, start),
        cmocka_unit_test_setup_teardown(opening_and_closing_leaves_nothing, start, start),
        cmocka_unit_test_setup_teardown(the_pool_gives_way_when_the_driver_is_full, start, start),
    };
    const struct CMUnitTest on_each_device[] = {
        cmocka_unit_test(repeated_work_allocates_nothing),
        cmocka_unit_test(dispatches_with_no_wait_hold_no_more_memory),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return run_on_each_device_and_simulated(on_each_device) || failures;
}
