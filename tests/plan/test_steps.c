/* Plans of users' steps: their decisions, their data, the budget, and a GPU that fails. */
#include "support.h"
#include "support/folder.h"

#include <string.h>

#define ARRAY BUFFER("array<u32>")

static const char increment[] = ARRAY KERNEL("64", "o[id.x] += 1;");
static const char twice[] = ARRAY INPUT("x") KERNEL("64", "o[id.x] = 2 * x[id.x];");

static weft_limits preset(const char *text) {
    weft_limits limits = {sizeof limits};
    assert_ok(weft_limits_parse(text, &limits));
    return limits;
}

static weft_memory_usage usage_of(weft_device *device) {
    weft_memory_usage usage = {sizeof usage};
    assert_ok(weft_device_get_usage(device, &usage));
    return usage;
}

static uint32_t *counting(uint64_t count) {
    uint32_t *values = malloc(4 * count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = i;
    return values;
}

static void a_plan_for_a_small_device_needs_no_gpu_and_no_memory(void **state) {
    (void)state;
    machine_assume(NULL);
    weft_limits limits = preset("webgpu");
    weft_plan *plan = new_plan();
    set_data(plan, "small", .size = MiB, .input = true, .output = true);
    set_data(plan, "large", .size = 200 * MiB, .input = true, .output = true);
    add_step(plan, increment, .groups = GROUPS(4096), ARGUMENTS({"o", "small"}));
    add_step(plan, increment, .threads = GROUPS(50 << 20), ARGUMENTS({"o", "large", 1}));
    add_step(plan, increment, .groups = GROUPS(1), .prefers_cpu = true, ARGUMENTS({"o", "small"}));
    add_step(plan, increment, .groups = GROUPS(1), ARGUMENTS({"o", "large"}));
    add_step(plan, ARRAY KERNEL("512", "o[0] = 1;"), .groups = GROUPS(1),
             ARGUMENTS({"o", "small"}));
    add_step(plan, ARRAY "var<workgroup> w: array<u32, 8192>;" KERNEL("1", "o[0] = w[o[1]];"),
             .groups = GROUPS(1), ARGUMENTS({"o", "small"}));
    add_step(plan, ARRAY KERNEL("1", "o[0] = u32(f64(o[1]) * 0.1);"), .label = "wide",
             .groups = GROUPS(1), ARGUMENTS({"o", "small"}));
    assert_ok(weft_plan_decide(plan, JOB(.limits = &limits)));
    assert_decided(plan, 0, WEFT_ON_GPU, "stands in");
    assert_decided(plan, 1, WEFT_ON_GPU_IN_CHUNKS, "stands in");
    assert_contains(step_of(plan, 1)->reason, "200 MiB in one binding");
    assert_decided(plan, 2, WEFT_CPU_PREFERRED, "hint");
    assert_decided(plan, 3, WEFT_CPU_REQUIRED, "200 MiB in one binding, but the limit");
    assert_decided(plan, 4, WEFT_CPU_REQUIRED, "512 threads");
    assert_decided(plan, 5, WEFT_CPU_REQUIRED, "32 KiB of workgroup memory");
    assert_decided(plan, 6, WEFT_CPU_REQUIRED, "needs f64");
    const weft_plan_info *info = weft_plan_get_info(plan);
    assert_int_equal(info->gpu_steps, 2);
    assert_int_equal(info->cpu_steps, 5);
    assert_int_equal(info->workgroups, 4096 + (50 << 20) / 64 + 5);
    assert_int_equal(info->bytes_moved, 2 * 201 * MiB);

    char *text;
    assert_ok(weft_plan_format(plan, &text));
    assert_contains(text, "wide: needs f64");
    assert_contains(text, "GPU steps       2\nCPU steps       5\nworkgroups      823,301\n");
    assert_contains(text, "bytes moved     402 MiB\n");
    weft_free(text);
    assert_fails(weft_plan_decide(plan, JOB(.device_id = "cpu", .limits = &limits)),
                 WEFT_ERROR_UNSUPPORTED, "200 MiB in one binding, but the limit on cpu is 128 MiB");
    assert_fails(weft_plan_run(plan, NULL), WEFT_ERROR_ARGUMENT, "'small' is an input, but has no");
    weft_plan_release(plan);
}

static weft_plan *chain(uint64_t count, uint32_t *x, uint32_t *y, uint64_t per_thread) {
    weft_plan *plan = new_plan();
    weft_grid threads = GROUPS((uint32_t)count);
    set_data(plan, "x", .size = 4 * count, .input = true, .memory = x);
    set_data(plan, "between", .size = 4 * count);
    set_data(plan, "y", .size = 4 * count, .output = true, .memory = y);
    add_step(plan, increment, .threads = threads, ARGUMENTS({"o", "x", per_thread}));
    add_step(plan, twice, .threads = threads,
             ARGUMENTS({"x", "x", per_thread}, {"o", "between", per_thread}));
    add_step(plan, twice, .threads = threads,
             ARGUMENTS({"x", "between", per_thread}, {"o", "y", per_thread}));
    return plan;
}

static void assert_chain_ran(uint64_t count, const uint32_t *x, uint32_t *y) {
    for (uint32_t i = 0; i < count; i++)
        assert_true(x[i] == i && y[i] == 4 * (i + 1));
    memset(y, 0xee, 4 * count);
}

static void shared_data_stays_on_the_device(void **state) {
    (void)state;
    weft_device *gpu = install_simulated_gpu();
    uint32_t *x = counting(1024), y[1024];
    weft_plan *plan = chain(1024, x, y, 0);
    uint64_t calls = simulation.calls;
    assert_ok(weft_plan_decide(plan, NULL));
    assert_int_equal(simulation.calls, calls);
    assert_int_equal(weft_plan_get_info(plan)->gpu_steps, 3);
    assert_int_equal(step_of(plan, 0)->uploaded, 4096);
    assert_int_equal(step_of(plan, 2)->downloaded, 4096);
    assert_int_equal(weft_plan_get_info(plan)->bytes_moved, 2 * 4096);
    assert_ok(weft_plan_run(plan, NULL));
    assert_true(simulation.calls > calls);
    assert_chain_ran(1024, x, y);
    assert_int_equal(usage_of(gpu).used, 0);
    assert_ok(weft_plan_run(plan, JOB(.device_id = "cpu")));
    assert_chain_ran(1024, x, y);
    weft_plan_release(plan);
    free(x);
}

static void data_passes_between_the_gpu_and_the_cpu(void **state) {
    (void)state;
    weft_device *gpu = install_simulated_gpu();
    uint32_t o[64], untouched[2] = {7, 7};
    weft_plan *plan = new_plan();
    set_data(plan, "o", .size = sizeof o, .output = true, .memory = o);
    set_data(plan, "untouched", .size = sizeof untouched, .output = true, .memory = untouched);
    for (int i = 0; i < 5; i++)
        add_step(plan, increment, .groups = GROUPS(1), .prefers_cpu = i == 2);
    assert_ok(weft_plan_decide(plan, NULL));
    assert_int_equal(weft_plan_get_info(plan)->cpu_steps, 1);
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(weft_plan_run(plan, NULL));
        assert_true(o[0] == 5 && o[63] == 5 && untouched[1] == 0);
    }

    weft_buffer *buffer;
    assert_ok(
        weft_buffer_create(gpu, sizeof o, WEFT_OPTIONS(weft_buffer_options, .data = o), &buffer));
    set_data(plan, "o", .buffer = buffer);
    assert_ok(weft_plan_decide(plan, NULL));
    assert_decided(plan, 2, WEFT_ON_GPU, "its data is on");
    assert_int_equal(weft_plan_get_info(plan)->bytes_moved, 0);
    assert_ok(weft_plan_run(plan, NULL));
    assert_ok(weft_buffer_read(buffer, 0, o, sizeof o));
    assert_int_equal(o[63], 10);
    assert_fails(weft_plan_run(plan, JOB(.device_id = "cpu")), WEFT_ERROR_ARGUMENT,
                 "another device");
    weft_buffer_release(buffer);
    weft_plan_release(plan);
}

static void a_long_chain_is_uploaded_once(void **state) {
    (void)state;
    install_simulated_gpu();
    uint32_t o[64] = {0};
    weft_plan *plan = new_plan();
    set_data(plan, "o", .size = sizeof o, .input = true, .output = true, .memory = o);
    for (int i = 0; i < 300; i++)
        add_step(plan, increment, .groups = GROUPS(1));
    assert_ok(weft_plan_decide(plan, NULL));
    assert_int_equal(weft_plan_get_info(plan)->bytes_moved, 2 * sizeof o);
    assert_ok(weft_plan_run(plan, NULL));
    assert_int_equal(o[63], 300);
    weft_plan_release(plan);
}

static void twenty_times_the_budget_stays_within_it(void **state) {
    (void)state;
    const uint64_t budget = 256 * KiB, count = 20 * budget / 8;
    weft_device *gpu = install_simulated_gpu();
    uint32_t *x = counting(count), *y = counting(count);
    weft_plan *plan = chain(count, x, y, 1);
    struct listener heard = {0};
    weft_job_options *options =
        JOB(.budget = budget, .progress = hear_progress, .notice = hear_notice, .context = &heard);
    assert_ok(weft_plan_decide(plan, options));
    assert_decided(plan, 1, WEFT_ON_GPU_IN_CHUNKS, "the budget");
    assert_in_range(weft_plan_get_info(plan)->peak_memory, budget / 2, budget);
    assert_ok(weft_plan_run(plan, options));
    assert_chain_ran(count, x, y);
    assert_in_range(usage_of(gpu).peak, budget / 4, budget);
    assert_true(heard.reports > 20 && heard.fraction > 0.9 && !heard.notices);
    weft_plan_release(plan);
    free(x);
    free(y);
}

static void eight_buffers_of_half_the_budget_are_streamed_or_refused(void **state) {
    (void)state;
    weft_device *gpu = install_simulated_gpu();
    char source[1024] = "";
    weft_step_argument arguments[8];
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    for (int i = 0; i < 8; i++)
        sprintf(source + strlen(source),
                "@group(0) @binding(%d) var<storage, read_write> %s: array<f32>;", i, names[i]);
    strcat(source,
           KERNEL("64", "let i = id.x; a[i] = b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i];"));
    for (uint64_t split = 0; split < 2; split++) {
        weft_plan *plan = new_plan();
        for (int i = 0; i < 8; i++) {
            set_data(plan, names[i], .size = 128 * MiB, .input = true, .output = i == 0);
            arguments[i] = (weft_step_argument){names[i], .per_thread = split};
        }
        add_step(plan, source, .threads = GROUPS(32 << 20), .arguments = arguments,
                 .argument_count = 8);
        assert_ok(weft_plan_decide(plan, JOB(.budget = 256 * MiB)));
        assert_decided(plan, 0, split ? WEFT_ON_GPU_IN_CHUNKS : WEFT_CPU_REQUIRED,
                       "1 GiB at once, but the budget");
        assert_true(weft_plan_get_info(plan)->peak_memory <= 256 * MiB);
        assert_int_equal(weft_plan_decide(plan, JOB(.device = gpu, .budget = 256 * MiB)),
                         split ? WEFT_OK : WEFT_ERROR_MEMORY);
        weft_plan_release(plan);
    }
}

/* The count that a failure's message gives, or 0. */
static uint64_t groups_written(void) {
    const char *count = strstr(weft_last_error(), "the first ");
    return count ? strtoull(count + strlen("the first "), NULL, 10) : 0;
}

static void a_lost_device_applies_no_chunk_twice(void **state) {
    (void)state;
    enum { COUNT = 5 * 256 };
    weft_limits limits = preset("max_binding_size=1KiB");
    int fall_backs = 0, late_failures = 0;
    for (uint64_t call = 1;; call++) {
        install_simulated_gpu();
        uint32_t *o = counting(COUNT);
        weft_plan *plan = new_plan();
        set_data(plan, "o", .size = 4 * COUNT, .input = true, .output = true, .memory = o);
        add_step(plan, increment, .threads = GROUPS(COUNT), ARGUMENTS({"o", .per_thread = 1}));
        struct listener heard = {0};
        simulation.failure = WEFT_ERROR_DEVICE;
        simulation.failing_call = simulation.calls + call;
        weft_status status =
            weft_plan_run(plan, JOB(.limits = &limits, .notice = hear_notice, .context = &heard));
        uint64_t written = status == WEFT_OK ? COUNT : 64 * groups_written();
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(o[i], i + (i < written));
        if (heard.notices) {
            assert_contains(heard.notice, "running on the CPU, since simulated failed");
            assert_ok(weft_plan_decide(plan, NULL));
            assert_contains(step_of(plan, 0)->reason, "the GPU failed");
        }
        assert_true(status == WEFT_OK || (written && !heard.notices));
        fall_backs += heard.notices;
        late_failures += status != WEFT_OK;
        weft_plan_release(plan);
        free(o);
        if (simulation.calls < simulation.failing_call)
            break;
    }
    assert_true(fall_backs > 0 && late_failures >= 3);
}

static void a_stage_of_several_steps_falls_back_whole(void **state) {
    (void)state;
    uint32_t *x = counting(256), y[256];
    int fall_backs = 0;
    for (uint64_t call = 1; call == 1 || simulation.calls >= simulation.failing_call; call++) {
        install_simulated_gpu();
        weft_plan *plan = chain(256, x, y, 0);
        struct listener heard = {0};
        simulation.failure = call % 2 ? WEFT_ERROR_DEVICE : WEFT_ERROR_MEMORY;
        simulation.failing_call = simulation.calls + call;
        if (weft_plan_run(plan, JOB(.notice = hear_notice, .context = &heard)) == WEFT_OK)
            assert_chain_ran(256, x, y);
        else
            assert_contains(weft_last_error(), "were written");
        fall_backs += heard.notices;
        weft_plan_release(plan);
    }
    assert_true(fall_backs > 5);

    weft_device *gpu = install_simulated_gpu();
    weft_plan *plan = chain(256, x, y, 0);
    simulation.failure = WEFT_ERROR_DEVICE;
    simulation.failing_call = simulation.calls + 1;
    assert_int_equal(weft_plan_run(plan, JOB(.device = gpu)), WEFT_ERROR_DEVICE);
    weft_plan_release(plan);
    free(x);
}

static void a_cancelled_job_says_how_far_it_got(void **state) {
    (void)state;
    enum { COUNT = 8 * 256 };
    weft_device *devices[2] = {install_simulated_gpu()};
    assert_ok(shared_device("cpu", &devices[1]));
    weft_limits limits = preset("max_binding_size=1KiB");
    for (int d = 0; d < 2; d++) {
        uint32_t o[COUNT] = {0};
        weft_plan *plan = new_plan();
        set_data(plan, "o", .size = sizeof o, .input = true, .output = true, .memory = o);
        add_step(plan, increment, .threads = GROUPS(COUNT), ARGUMENTS({"o", .per_thread = 1}));
        struct listener heard = {.cancel_at = 3};
        assert_fails(weft_plan_run(plan, JOB(.device = devices[d], .limits = &limits,
                                             .progress = hear_progress, .context = &heard)),
                     WEFT_ERROR_CANCELLED, "the first 12 of 32 rows of workgroups were written");
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(o[i], i < 3 * 256);
        weft_plan_release(plan);
    }
}

static void a_long_step_reports_without_being_split(void **state) {
    (void)state;
    enum { COUNT = 1 << 15 };
    uint32_t *o = counting(COUNT);
    weft_plan *plan = new_plan();
    set_data(plan, "o", .size = 4 * COUNT, .input = true, .output = true, .memory = o);
    add_step(plan, increment, .threads = GROUPS(COUNT), .operations = 1e12);
    struct listener heard = {0};
    assert_ok(
        weft_plan_run(plan, JOB(.device_id = "cpu", .progress = hear_progress, .context = &heard)));
    assert_true(heard.reports > 3);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(o[i], i + 1);
    weft_plan_release(plan);
    free(o);
}

static double seconds_for(const char *body, uint32_t turns) {
    char source[600];
    snprintf(source, sizeof source, "%s%s%s}", ARRAY "@group(0) @binding(1) var<uniform> n: u32;",
             "@compute @workgroup_size(64) fn main() {", body);
    weft_plan *plan = new_plan();
    set_data(plan, "o", .size = 4 * (uint64_t)turns, .output = true);
    set_data(plan, "n", .size = 4, .input = true, .memory = &turns);
    add_step(plan, source, .groups = GROUPS(1000));
    assert_ok(weft_plan_decide(plan, JOB(.device_id = "cpu")));
    double seconds = step_of(plan, 0)->seconds;
    weft_plan_release(plan);
    return seconds;
}

static void loops_count_as_often_as_they_turn(void **state) {
    (void)state;
    const char *loops[] = {"for (var i = 0u; i < n; i++) { o[i] += i; }",
                           "for (var i = 0u; i < arrayLength(&o); i += 4) { o[i] += i; }",
                           "var i = 0u; loop { if i >= n / 2 { break; } o[i] += i; i++; }"};
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        assert_in_range(seconds_for(loops[i], 1000000) / seconds_for(loops[i], 10000), 80, 120);
}

static void faulty_steps_are_refused(void **state) {
    (void)state;
    uint32_t words[4];
    weft_plan *plan = new_plan();
    set_data(plan, "o", .size = 16, .output = true, .memory = words);
#define REFUSED(source, message, ...)                                                              \
    assert_fails(add_source(plan, source, (weft_step){.groups = GROUPS(1), __VA_ARGS__}),          \
                 WEFT_ERROR_ARGUMENT, message)
    REFUSED(twice, "no data 'x'", .label = "twice");
    REFUSED(twice, "both bound to 'o'", ARGUMENTS({"x", "o"}));
    REFUSED(increment, "no storage or uniform variable 'p'", ARGUMENTS({"p"}));
    REFUSED(increment, "two arguments", ARGUMENTS({"o"}, {"o"}));
    REFUSED(increment, "cannot have a halo", ARGUMENTS({"o", .per_thread = 1, .halo = 1}));
    REFUSED(increment, "either per_thread or per_group", ARGUMENTS({"o", .halo = 1}));
    REFUSED(increment, "not both", .threads = GROUPS(1));
    REFUSED(increment, "finite", .operations = -1);
    REFUSED(BUFFER("vec4u") KERNEL("1", "o.x = 1;"), "runtime-sized",
            ARGUMENTS({"o", .per_group = 1}));
    assert_fails(weft_plan_set_data(plan, "z", WEFT_OPTIONS(weft_data, .size = UINT64_MAX)),
                 WEFT_ERROR_ARGUMENT, "too large");
    assert_ok(weft_plan_decide(plan, NULL));
    assert_int_equal(weft_plan_get_info(plan)->step_count, 0);

    set_data(plan, "x", .size = 2, .input = true, .memory = words + 3);
    add_step(plan, twice, .groups = GROUPS(0));
    assert_fails(weft_plan_run(plan, NULL), WEFT_ERROR_ARGUMENT, "'x' is too short");
    set_data(plan, "x", .size = 4, .input = true, .memory = words + 3);
    assert_fails(weft_plan_run(plan, NULL), WEFT_ERROR_ARGUMENT, "overlaps 'x'");
    set_data(plan, "x", .size = 4);
    assert_ok(
        weft_plan_run(plan, JOB(.progress = hear_progress, .context = &(struct listener){0})));
    assert_int_equal(words[3], 0);
    weft_plan_release(plan);
}

int main(void) {
    unsetenv("WEFT_DEVICE");
    const struct CMUnitTest tests[] = {
        test_in_folder(a_plan_for_a_small_device_needs_no_gpu_and_no_memory),
        test_in_folder(shared_data_stays_on_the_device),
        test_in_folder(data_passes_between_the_gpu_and_the_cpu),
        test_in_folder(a_long_chain_is_uploaded_once),
        test_in_folder(twenty_times_the_budget_stays_within_it),
        test_in_folder(eight_buffers_of_half_the_budget_are_streamed_or_refused),
        test_in_folder(a_lost_device_applies_no_chunk_twice),
        test_in_folder(a_stage_of_several_steps_falls_back_whole),
        test_in_folder(a_cancelled_job_says_how_far_it_got),
        test_in_folder(a_long_step_reports_without_being_split),
        test_in_folder(loops_count_as_often_as_they_turn),
        test_in_folder(faulty_steps_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
