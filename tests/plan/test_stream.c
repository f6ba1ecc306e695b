/* The streaming engine alone, with chunks large enough for several threads to share. */
#include "support.h"

#include "base/error.h"
#include "plan/stream.h"
#include "plan/units.h"

#include <stdatomic.h>

enum { ROWS = 1500007 };

static uint32_t x[ROWS], o[ROWS];

struct trial {
    bool in_place, by_callbacks;
    uint64_t failing_chunk; /* counted from 1 */
    weft_kernel *kernel;
    struct stream_array arrays[2];
    uint64_t launched, passed;
    _Atomic uint64_t drained;
};

static void fill(void *context, uint32_t array, uint64_t first, uint64_t rows, void *to) {
    (void)context;
    for (uint64_t i = 0; i < rows; i++)
        ((uint32_t *)to)[i] = (array ? x : o)[first + i];
}

static void drain(void *context, uint32_t array, uint64_t first, uint64_t rows, const void *from) {
    (void)array;
    ((struct trial *)context)->drained += rows;
    for (uint64_t i = 0; i < rows; i++)
        o[first + i] = ((const uint32_t *)from)[i];
}

static weft_status launch(void *context, struct stream_chunk chunk) {
    struct trial *trial = context;
    if (chunk.index != trial->launched++ || trial->launched == trial->failing_chunk)
        return FAIL(WEFT_ERROR_FILE, "stopped");
    const struct kernel_operand operands[] = {trial->arrays[0].operand, trial->arrays[1].operand};
    return kernel_launch(trial->kernel, operands, GROUPS((uint32_t)divide_up(chunk.rows, 256)));
}

static void passed(void *context, struct stream_chunk chunk) {
    struct trial *trial = context;
    trial->passed += chunk.first == trial->passed ? chunk.rows : 0;
}

static weft_status run(struct job *job, void *context) {
    struct trial *trial = context;
    trial->arrays[0] =
        (struct stream_array){4, trial->in_place, true, trial->by_callbacks ? NULL : o};
    trial->arrays[1] = (struct stream_array){4, true, false, trial->by_callbacks ? NULL : x};
    return stream_run(job, &(struct stream){ROWS, 256, .max_rows = 100000, .arrays = trial->arrays,
                                            .array_count = 2, .context = trial, .launch = launch,
                                            .fill = fill, .drain = drain, .passed = passed});
}

static void streams_every_row_once(void **state) {
    (void)state;
    weft_kernel *kernels[] = {kernel_on(test_device, BUFFER("array<u32>") INPUT("x")
                                                         KERNEL("256", "o[id.x] = x[id.x] + 1;")),
                              kernel_on(test_device, BUFFER("array<u32>") INPUT("x")
                                                         KERNEL("256", "o[id.x] += x[id.x];"))};
    for (unsigned variant = 0; variant < 8; variant++) {
        struct trial trial = {variant & 1, variant & 2, variant & 4 ? 9 : 0, kernels[variant & 1]};
        for (uint32_t i = 0; i < ROWS; i++) {
            x[i] = i + 1;
            o[i] = 1;
        }
        weft_status status = job_run(JOB(.device = test_device), &(struct work){"test"},
                                     &(struct job_methods){run}, &trial);
        assert_int_equal(status, trial.failing_chunk ? WEFT_ERROR_FILE : WEFT_OK);
        uint32_t written = 0;
        while (written < ROWS && o[written] == written + 2)
            written++;
        for (uint32_t i = written; i < ROWS; i++)
            assert_true(o[i] == 1);
        assert_int_equal(trial.drained, trial.by_callbacks ? written : 0);
        if (trial.failing_chunk)
            assert_contains(weft_last_error(),
                            sentence_format("the first %s of", in_digits(written).string).string);
        else
            assert_true(written == ROWS && trial.passed == ROWS);
    }
    weft_kernel_release(kernels[0]);
    weft_kernel_release(kernels[1]);
}

int main(void) {
    setenv("WEFT_THREADS", "8", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(streams_every_row_once)};
    return run_on_each_device_and_simulated(tests);
}
