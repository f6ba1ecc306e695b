#include "base/common.h"
#include "support/buffers.h"

/* The counts lie at word 1 of the buffer that the kernel writes its tallies to, from word 4. */
enum { TALLIES = 4, SIZE = 4 * (TALLIES + 8) };

static weft_batch *record(const char *source, weft_buffer *buffer) {
    weft_kernel *kernel = kernel_on(test_device, source);
    weft_batch *batch;
    assert_ok(weft_batch_create(test_device, NULL, &batch));
    assert_ok(weft_batch_fill(batch, buffer, 4 * TALLIES, SIZE - 4 * TALLIES, 0));
    assert_ok(weft_batch_dispatch_indirect(batch, kernel, BOUND(buffer), buffer, 4));
    weft_kernel_release(kernel);
    return batch;
}

static void run(weft_batch *batch, weft_buffer *buffer, weft_grid groups) {
    assert_ok(weft_buffer_write(buffer, 4, &groups, sizeof groups));
    assert_ok(weft_batch_submit(batch, NULL));
}

static uint32_t sum_below(uint64_t count) {
    return (uint32_t)(count * (count - 1) / 2);
}

static void each_invocation_runs_once_with_true_ids(void **state) {
    (void)state;
    weft_buffer *buffer = zeroed_buffer(test_device, SIZE);
    weft_batch *batch = record(
        BUFFER("array<atomic<u32>>")
            KERNEL("2, 2", "atomicAdd(&o[4], 1); atomicAdd(&o[5], id.x); atomicAdd(&o[6], id.y);"
                           "atomicAdd(&o[7], group.z); atomicMax(&o[8], groups.x);"
                           "atomicMax(&o[9], groups.y); atomicMax(&o[10], groups.z);"
                           "atomicStore(&o[1], 0);"),
        buffer);
    const weft_grid grids[] = {{1, 1, 1},     {3, 5, 7},     {70000, 1, 1},
                               {1, 70000, 1}, {1, 1, 70000}, {37, 29, 31}};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        uint32_t x = grids[i].x, y = grids[i].y, z = grids[i].z, got[7];
        run(batch, buffer, grids[i]);
        assert_ok(weft_buffer_read(buffer, 4 * TALLIES, got, sizeof got));
        const uint32_t wanted[] = {4 * x * y * z,
                                   sum_below(2 * (uint64_t)x) * 2 * y * z,
                                   sum_below(2 * (uint64_t)y) * 2 * x * z,
                                   sum_below(z) * 4 * x * y,
                                   x,
                                   y,
                                   z};
        assert_words_equal(got, wanted, COUNT_OF(wanted));
    }
    const weft_grid idle[] = {
        {0, 1, 1}, {5, 0, 5}, {5, 5, 0}, {UINT32_MAX, 1, 1}, {1, 1, 0x80000001}};
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        run(batch, buffer, idle[i]);
        assert_int_equal(word_at(buffer, TALLIES), 0);
    }
    weft_batch_release(batch);
    weft_buffer_release(buffer);
}

static void each_workgroup_starts_from_zero(void **state) {
    (void)state;
    weft_buffer *buffer = zeroed_buffer(test_device, SIZE);
    weft_batch *batch = record(
        BUFFER("array<atomic<u32>>") "var<workgroup> tile: array<u32, 8>; var<private> own: "
                                     "array<u32, 3>;" KERNEL(
                                         "8",
                                         "own[group.x % 3] += 1; tile[lid] += own[group.x % 3];"
                                         "if group.x % 5 == 4 { return; }"
                                         "workgroupBarrier(); if lid >= 6 { return; }"
                                         "atomicAdd(&o[4], tile[7 - lid]);"),
        buffer);
    run(batch, buffer, GROUPS(20000));
    assert_int_equal(word_at(buffer, TALLIES), 16000 * 6);
    weft_batch_release(batch);
    weft_buffer_release(buffer);
}

static void an_earlier_step_gives_the_counts(void **state) {
    (void)state;
    weft_kernel *count =
        kernel_on(test_device, BUFFER("array<u32>") KERNEL("1", "o[0] += 2; o[1] = 1; o[2] = 1;"));
    weft_kernel *increment = kernel_on(test_device, INCREMENT_SOURCE);
    weft_buffer *counts = zeroed_buffer(test_device, 12), *data = zeroed_buffer(test_device, 2048);
    weft_batch *batch;
    assert_ok(weft_batch_create(test_device, NULL, &batch));
    assert_ok(weft_batch_dispatch(batch, count, BOUND(counts), GROUPS(1)));
    assert_ok(weft_batch_dispatch_indirect(batch, increment, BOUND(data), counts, 0));
    for (int i = 0; i < 3; i++)
        assert_ok(weft_batch_submit(batch, NULL));
    for (uint64_t group = 0; group < 8; group++)
        assert_int_equal(word_at(data, 64 * group + 63), 3 - group / 2);
    weft_batch_release(batch);
    weft_kernel_release(count);
    weft_kernel_release(increment);
    weft_buffer_release(counts);
    weft_buffer_release(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_invocation_runs_once_with_true_ids),
        cmocka_unit_test(each_workgroup_starts_from_zero),
        cmocka_unit_test(an_earlier_step_gives_the_counts),
    };
    return run_on_each_device_and_simulated(tests);
}
