/* Users' kernels in chunks give what they give whole, on every device. */
#include "support.h"

#include <string.h>

enum { COUNT = 10007, WIDTH = 37, HEIGHT = 101 };

static uint32_t x[COUNT], o[COUNT];

static weft_plan *plan_over(uint64_t x_count, uint64_t o_count) {
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++)
        x[i] = (uint32_t)test_random(&seed) % 1000;
    memset(o, 0xee, sizeof o);
    weft_plan *plan = new_plan();
    set_data(plan, "x", .size = 4 * x_count, .input = true, .memory = x);
    set_data(plan, "o", .size = 4 * o_count, .output = true, .memory = o);
    return plan;
}

static weft_status run_in_chunks(weft_plan *plan) {
    const weft_job_options *options =
        JOB(.device = test_device, .limits = WEFT_OPTIONS(weft_limits, .max_binding_size = 5000));
    assert_ok(weft_plan_decide(plan, options));
    assert_true(step_of(plan, 0)->chunks > 2);
    weft_status status = weft_plan_run(plan, options);
    weft_plan_release(plan);
    return status;
}

static uint32_t x_at(int64_t index, int64_t count) {
    return index >= 0 && index < count ? x[index] : 0;
}

static const char stencil[] = BUFFER("array<u32>") INPUT("x") KERNEL(
    "64", "if id.x % 5 != 0 { o[id.x] = x[id.x - 2] + x[id.x + 1] + id.x + group.x * groups.x + "
          "arrayLength(&x); }");

static void a_stencil_sees_the_ids_and_lengths_of_the_whole(void **state) {
    (void)state;
    /* The grid ends past x, before the end of o, and inside a workgroup. */
    const uint32_t x_count = 7001, groups = 150;
    weft_plan *plan = plan_over(x_count, COUNT);
    add_step(plan, stencil, .groups = GROUPS(groups),
             ARGUMENTS({"x", .per_thread = 1, .halo = 2}, {"o", .per_thread = 1}));
    assert_ok(run_in_chunks(plan));
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t sum = x_at((int64_t)i - 2, x_count) + x_at(i + 1, x_count);
        assert_int_equal(o[i], i % 5 && i < groups * 64 ? sum + i + i / 64 * groups + x_count : 0);
    }
}

static void a_halo_that_is_too_small_is_an_error(void **state) {
    (void)state;
    weft_plan *plan = plan_over(COUNT, COUNT);
    add_step(plan, stencil, .threads = GROUPS(COUNT),
             ARGUMENTS({"x", .per_thread = 1, .halo = 1}, {"o", .per_thread = 1}));
    assert_fails(run_in_chunks(plan), WEFT_ERROR_ARGUMENT, "used 'x' beyond the elements");
}

static void an_image_splits_into_rows(void **state) {
    (void)state;
    weft_plan *plan = plan_over(WIDTH * HEIGHT, WIDTH * HEIGHT);
    set_data(plan, "width", .size = 4, .input = true, .memory = &(uint32_t){WIDTH});
    add_step(plan,
             "@group(0) @binding(2) var<uniform> width: u32;"
             "struct Image { pixels: array<u32> }" BUFFER("Image") INPUT("x")
                 KERNEL("8, 4", "let i = id.y * width + id.x;"
                                "if id.x < 37 { o.pixels[i] = x[i - 37] + 2 * x[i + 37]; }"),
             .threads = {WIDTH, HEIGHT, 1},
             ARGUMENTS({"x", .per_thread = WIDTH, .halo = WIDTH}, {"o", .per_thread = WIDTH}));
    assert_ok(run_in_chunks(plan));
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        assert_int_equal(o[i],
                         x_at(i - WIDTH, WIDTH * HEIGHT) + 2 * x_at(i + WIDTH, WIDTH * HEIGHT));
}

static void workgroups_keep_their_sums_and_share_a_total(void **state) {
    (void)state;
    uint32_t total = 5, wanted_total = 5, groups = (COUNT + 31) / 32;
    weft_plan *plan = plan_over(COUNT, groups);
    set_data(plan, "total", .size = 4, .input = true, .output = true, .memory = &total);
    add_step(plan,
             BUFFER("array<u32>") INPUT(
                 "x") "var<workgroup> sum: atomic<u32>;"
                      "@group(0) @binding(2) var<storage, read_write> total: atomic<u32>;" KERNEL(
                          "32", "atomicAdd(&sum, x[id.x]); workgroupBarrier();"
                                "if lid == 0 { o[group.x] = atomicLoad(&sum); atomicAdd(&total, "
                                "o[group.x]); }"),
             .groups = GROUPS(groups), ARGUMENTS({"x", .per_thread = 1}, {"o", .per_group = 1}));
    assert_ok(run_in_chunks(plan));
    for (uint32_t group = 0; group < groups; group++) {
        uint32_t sum = 0;
        for (uint32_t i = 0; i < 32; i++)
            sum += x_at(group * 32 + i, COUNT);
        assert_int_equal(o[group], sum);
        wanted_total += sum;
    }
    assert_int_equal(total, wanted_total);
}

static void a_grid_is_cut_to_the_limit_on_every_axis(void **state) {
    (void)state;
    weft_plan *plan = plan_over(1, 7 * 5 * 4);
    add_step(plan,
             BUFFER("array<u32>")
                 KERNEL("1", "o[(id.z * groups.y + id.y) * groups.x + id.x] += 1;"),
             .groups = {7, 5, 4});
    const weft_job_options *options =
        JOB(.device = test_device, .limits = WEFT_OPTIONS(weft_limits, .max_groups = 3));
    assert_ok(weft_plan_decide(plan, options));
    assert_int_equal(step_of(plan, 0)->chunks, 3 * 2 * 2);
    assert_ok(weft_plan_run(plan, options));
    for (int i = 0; i < 7 * 5 * 4; i++)
        assert_int_equal(o[i], 1);
    weft_plan_release(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_sees_the_ids_and_lengths_of_the_whole),
        cmocka_unit_test(a_halo_that_is_too_small_is_an_error),
        cmocka_unit_test(an_image_splits_into_rows),
        cmocka_unit_test(workgroups_keep_their_sums_and_share_a_total),
        cmocka_unit_test(a_grid_is_cut_to_the_limit_on_every_axis),
    };
    return run_on_each_device_and_simulated(tests);
}
