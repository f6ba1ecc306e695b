/* Pairs as jobs: tiles, plans, budgets, cancellation, failures, and what is refused. */
#include "science/pairings.h"
#include "science/pairs/tiling.h"

#define INTERPRETED(...) JOB(.device_id = "cpu:interp", __VA_ARGS__)

enum { SIDE = 50 };

struct cover {
    struct demand demand;
    int visits[SIDE][SIDE];
};

static weft_status cover_pairs(struct job *job, void *context) {
    struct cover *cover = context;
    struct tiling tiling;
    TRY(tiling_choose(job, &cover->demand, &tiling));
    for (struct region region = {0}; tiling_next(&cover->demand, &tiling, &region);) {
        struct stream_array arrays[PAIR_ARRAYS];
        struct stream stream = tiling_stream(&cover->demand, &tiling, region, NULL, arrays);
        struct stream_shape shape;
        TRY(stream_measure(job, &stream, &shape));
        assert_true(shape.chunk_rows * region.columns * cover->demand.cell_size <= 128 * MiB);
        for (uint64_t chunk = 0; chunk < shape.chunks; chunk++)
            for (uint64_t i = chunk * shape.chunk_rows;
                 i < MIN((chunk + 1) * shape.chunk_rows, region.rows); i++)
                for (uint64_t j = 0; j < region.columns; j++)
                    cover->visits[region.first_row + i][region.first_column + j]++;
    }
    return WEFT_OK;
}

static weft_status tile_pairs_of(uint64_t size, struct cover *cover) {
    *cover = (struct cover){{SIDE, SIDE, 16, 16, 1, 1, size, .most_pairs = UINT32_MAX}};
    return job_run(INTERPRETED(.limits = WEFT_OPTIONS(weft_limits, .max_binding_size = 128 * MiB)),
                   &(struct work){"pairs"}, &(struct job_methods){cover_pairs}, cover);
}

static void tiles_cover_large_pairs_once_or_refuse(void **state) {
    (void)state;
    struct cover cover;
    for (uint64_t size = 1000000; size <= 100000000; size *= 10) {
        assert_ok(tile_pairs_of(size, &cover));
        for (int i = 0; i < SIDE * SIDE; i++)
            assert_int_equal(cover.visits[i / SIDE][i % SIDE], 1);
    }
    assert_fails(tile_pairs_of(200000000, &cover), WEFT_ERROR_UNSUPPORTED, "128 MiB");
    assert_fails(tile_pairs_of(0, &cover), WEFT_ERROR_ARGUMENT, "0 bytes");
}

static void a_plan_needs_no_memory_and_sums_never_hold_the_matrix(void **state) {
    (void)state;
    weft_operand fields[] = {{"x", weft_array_on_host(WEFT_F32, NULL, 1000000)}};
    weft_points points = {sizeof points, fields, 1};
    weft_formula *formula;
    assert_ok(weft_formula_create("1 / r", NULL, &formula));
    for (weft_reduce reduce = WEFT_REDUCE_NONE; reduce <= WEFT_REDUCE_ALL; reduce++) {
        weft_plan *plan = new_plan();
        weft_array result;
        assert_ok(weft_pairs_describe(formula, &points, NULL, PAIRS(.reduce = reduce), &result));
        assert_true(result.dtype == WEFT_F32 && result.rank == 2 - reduce);
        uint64_t budget = reduce == WEFT_REDUCE_NONE ? 8 * MiB : 0;
        assert_ok(weft_pairs_evaluate(formula, &points, NULL, PAIRS(.reduce = reduce), &result,
                                      INTERPRETED(.plan = plan, .budget = budget)));
        assert_true(step_of(plan, 0)->chunks > 1 && step_of(plan, 0)->workgroups > 0);
        assert_in_range(step_of(plan, 0)->memory, 1, budget ? budget : 32 * MiB);
        weft_plan_release(plan);
    }
    weft_formula_release(formula);
}

static void the_budget_and_the_limits_hold(void **state) {
    (void)state;
    struct cloud *cloud = make_cloud(1500, 1);
    weft_device *gpu;
    assert_ok(simulated_gpu_open(64 * KiB, &gpu));
    weft_limits limits = {sizeof limits, .max_binding_size = 4096, .max_workgroup_memory = 256,
                          .max_workgroup_threads = 32, .max_bindings = 3};
    struct pairing pairing = {"q_i * q_j", WEFT_F32, &cloud->points,
                              .options = PAIRS(.reduce = WEFT_REDUCE_ROWS), INTERPRETED()};
    weft_array wanted = pairs_of(pairing), result;
    for (int limited = 0; limited < 2; limited++) {
        pairing.job = JOB(.device = gpu, .limits = limited ? &limits : NULL);
        result = pairs_of(pairing);
        assert_memory_equal(result.data, wanted.data, 4 * cloud->count);
        free(result.data);
    }
    pairing.job = JOB(.device = gpu, .budget = 1000);
    assert_fails(try_pairs(pairing, &result), WEFT_ERROR_MEMORY, "budget");
    weft_device_release(gpu);
    free(result.data);
    free(wanted.data);
    free(cloud);
}

static void cancelling_says_what_was_written(void **state) {
    (void)state;
    struct cloud *cloud = make_cloud(2000, 1);
    for (weft_reduce reduce = WEFT_REDUCE_NONE; reduce <= WEFT_REDUCE_ALL; reduce++) {
        struct listener listener = {.cancel_at = 2};
        weft_array result;
        assert_fails(
            try_pairs((struct pairing){"r", WEFT_F32, &cloud->points,
                                       .options = PAIRS(.reduce = reduce),
                                       INTERPRETED(.budget = 32 * KiB, .context = &listener,
                                                   .progress = hear_progress)},
                      &result),
            WEFT_ERROR_CANCELLED, reduce ? "cancelled" : "of 2,000 rows were written");
        assert_true(!reduce || isnan(element(&result, 0)));
        free(result.data);
    }
    free(cloud);
}

static void a_total_starts_again_on_the_cpu_wherever_the_gpu_fails(void **state) {
    (void)state;
    struct cloud *cloud = make_cloud(1100, 1);
    double sum = 0;
    for (uint64_t i = 0; i < cloud->count; i++)
        sum += cloud->values[Q][i];
    struct listener listener = {.notices = 1};
    uint64_t call = 1;
    for (; listener.notices; call += 2) {
        install_simulated_gpu();
        listener = (struct listener){0};
        simulation.failure = WEFT_ERROR_DEVICE;
        simulation.failing_call = simulation.calls + call;
        /* A new text has no history, which would keep it on the CPU. */
        struct sentence text = sentence_format("q_j + %d - %d", (int)call, (int)call);
        weft_array total = pairs_of((struct pairing){
            text.string, WEFT_F64, &cloud->points,
            .options = PAIRS(.reduce = WEFT_REDUCE_ALL, .self_pairs = true),
            JOB(.budget = 128 * KiB, .notice = hear_notice, .context = &listener)});
        assert_true(element(&total, 0) == sum * (double)cloud->count);
        free(total.data);
    }
    assert_true(call > 8);
    simulation.failing_call = 0;
    free(cloud);
}

static void assert_refused(struct pairing pairing, weft_status status, const char *fragment) {
    weft_array result;
    pairing.dtype = pairing.dtype ? pairing.dtype : WEFT_F32;
    pairing.job = INTERPRETED();
    assert_fails(try_pairs(pairing, &result), status, fragment);
    free(result.data);
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    struct cloud *cloud = make_cloud(4, 1);
    const weft_points *points = &cloud->points;
    weft_status argument = WEFT_ERROR_ARGUMENT;
    assert_refused((struct pairing){"r", WEFT_I32, points}, argument, "f32 or f64");
    assert_refused((struct pairing){"r", 0, points, points, PAIRS(.once = true)}, argument,
                   "one set");
    assert_refused((struct pairing){"r", 0, points, .options = PAIRS(.reduce = 3)}, argument,
                   "weft_reduce");
    assert_refused((struct pairing){"r", 0, points, .options = PAIRS(.coordinate_count = 1)},
                   argument, "no name");
    assert_refused((struct pairing){"q", 0, points,
                                    .options = PAIRS(.numbers = cloud->fields, .number_count = 1)},
                   argument, "plain number");
    assert_refused((struct pairing){"r", 0, &(weft_points){sizeof *points}}, argument, "a field");
    cloud->fields[Q].name = "x";
    assert_refused((struct pairing){"r", 0, points}, argument, "two fields 'x'");
    cloud->fields[Q] = (weft_operand){"q", weft_array_on_host(WEFT_F32, NULL, 4)};
    assert_refused((struct pairing){"q_j", 0, points}, argument, "the field 'q'");

    weft_formula *formula;
    assert_ok(weft_formula_create("r", NULL, &formula));
    assert_fails(weft_pairs_evaluate(formula, points, NULL, PAIRS(.reduce = WEFT_REDUCE_ROWS),
                                     &cloud->fields[Y].array, NULL),
                 argument, "overlaps the field 'y'");
    assert_fails(weft_pairs_evaluate(formula, points, NULL, NULL, &cloud->fields[Y].array, NULL),
                 argument, "must have (4, 4)");
    assert_fails(weft_pairs_describe(formula, NULL, NULL, NULL, NULL), argument, "`points`");
    weft_formula_release(formula);
    free(cloud);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_cover_large_pairs_once_or_refuse),
        cmocka_unit_test(a_plan_needs_no_memory_and_sums_never_hold_the_matrix),
        cmocka_unit_test(the_budget_and_the_limits_hold),
        cmocka_unit_test(cancelling_says_what_was_written),
        cmocka_unit_test(a_total_starts_again_on_the_cpu_wherever_the_gpu_fails),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
