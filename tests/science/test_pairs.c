/* Pair kernels on each device, against loops in long double. */
#include "science/pairings.h"
#include "support/devices.h"

#include <float.h>
#include <string.h>

typedef long double (*pair_function)(const struct cloud *a, uint64_t i, const struct cloud *b,
                                     uint64_t j);

/* Exact in f32, as are its sums here, and not symmetric. */
static const char whole_text[] = "q_i * (q_i + 2 * q_j)";

static long double whole(const struct cloud *a, uint64_t i, const struct cloud *b, uint64_t j) {
    return a->values[Q][i] * (a->values[Q][i] + 2 * b->values[Q][j]);
}

static long double coulomb(const struct cloud *a, uint64_t i, const struct cloud *b, uint64_t j) {
    long double square = 0;
    for (int axis = X; axis <= Z; axis++) {
        long double apart = a->values[axis][i] - b->values[axis][j];
        square += apart * apart;
    }
    return a->values[Q][i] * b->values[Q][j] / sqrtl(square);
}

static void assert_near(const weft_array *result, uint64_t index, long double wanted,
                        double tolerance) {
    double got = element(result, index);
    double rounded = result->dtype == WEFT_F32 ? (float)wanted : (double)wanted;
    if (!(fabs(got - rounded) <= tolerance * fabs(rounded)))
        fail_msg("element %d is %.17g, not %.17g", (int)index, got, rounded);
}

/* Frees the result. */
static void check(weft_array result, pair_function function, const struct cloud *a,
                  const struct cloud *others, const weft_pairs_options *options, double tolerance) {
    const struct cloud *b = others ? others : a;
    long double total = 0;
    for (uint64_t i = 0; i < a->count; i++) {
        long double row = 0;
        for (uint64_t j = 0; j < b->count; j++) {
            bool counts = others || (i == j ? options->self_pairs : i < j || !options->once);
            long double value = counts ? function(a, i, b, j) : 0;
            if (options->reduce == WEFT_REDUCE_NONE)
                assert_near(&result, i * b->count + j, value, tolerance);
            row += value;
        }
        if (options->reduce == WEFT_REDUCE_ROWS)
            assert_near(&result, i, row, tolerance);
        total += row;
    }
    if (options->reduce == WEFT_REDUCE_ALL)
        assert_near(&result, 0, total, tolerance);
    free(result.data);
}

static bool compiles_quickly(void) {
    return !strcmp(test_device_id, "cpu:interp") || !strcmp(test_device_id, SIMULATED_GPU_ID);
}

static void count_pairs(uint64_t rows, const struct cloud *others, weft_reduce reduce) {
    struct cloud *cloud = make_cloud(rows, 1);
    for (int choice = 0; choice < (others ? 1 : 4); choice++)
        for (uint64_t budget = 0; budget <= 48 * KiB; budget += 48 * KiB) {
            const weft_pairs_options *options =
                PAIRS(.reduce = reduce, .once = choice & 1, .self_pairs = choice & 2);
            check(pairs_of((struct pairing){whole_text, WEFT_F32, &cloud->points,
                                            others ? &others->points : NULL, options,
                                            JOB(.device = test_device, .budget = budget)}),
                  whole, cloud, others, options, 0);
        }
    free(cloud);
}

static void every_pair_counts_once_however_it_is_cut(void **state) {
    (void)state;
    static const uint64_t sizes[] = {0, 1, 2, 33, 128, 129};
    struct cloud *many = make_cloud(1100, 2), *none = make_cloud(0, 3);
    count_pairs(200, NULL, WEFT_REDUCE_NONE);
    count_pairs(641, NULL, WEFT_REDUCE_ROWS);
    for (weft_reduce reduce = WEFT_REDUCE_NONE; compiles_quickly() && reduce <= WEFT_REDUCE_ALL;
         reduce++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            count_pairs(sizes[i], NULL, reduce);
            count_pairs(sizes[i], many, reduce);
            count_pairs(sizes[i], none, reduce);
        }
    if (compiles_quickly())
        count_pairs(1100, NULL, WEFT_REDUCE_ALL);
    free(many);
    free(none);
}

static void coulomb_sums_are_accurate_and_repeatable(void **state) {
    (void)state;
    bool has_f64 = weft_device_get_info(test_device)->features & WEFT_FEATURE_F64;
    for (int wide = 0; wide <= has_f64; wide++) {
        struct cloud *cloud = make_cloud(wide ? 120 : 900, 4);
        struct pairing pairing = {
            "q_i * q_j / r", wide ? WEFT_F64 : WEFT_F32, &cloud->points,
            .options = PAIRS(.reduce = wide ? WEFT_REDUCE_ROWS : WEFT_REDUCE_ALL, .once = true),
            .job = JOB(.device = test_device)};
        weft_array first = pairs_of(pairing), second = pairs_of(pairing);
        assert_memory_equal(first.data, second.data, wide ? 8 * cloud->count : 4);
        check(first, coulomb, cloud, NULL, pairing.options,
              wide ? 6 * DBL_EPSILON : 2 * FLT_EPSILON);
        free(second.data);
        free(cloud);
    }
}

/* There are more columns than some drivers allow a loop turns, and a plain sum in f32 would lose
 * several digits. */
static void long_rows_lose_no_accuracy(void **state) {
    (void)state;
    struct cloud *few = make_cloud(3, 5), *many = make_cloud(150000, 6);
    const weft_pairs_options *rows = PAIRS(.reduce = WEFT_REDUCE_ROWS);
    check(pairs_of((struct pairing){"q_i * q_j / r", WEFT_F32, &few->points, &many->points, rows,
                                    JOB(.device = test_device)}),
          coulomb, few, many, rows, 2 * FLT_EPSILON);
    free(few);
    free(many);
}

static void infinities_and_nans_reach_only_their_rows(void **state) {
    (void)state;
    struct cloud *cloud = make_cloud(100, 7);
    for (int axis = X; axis <= Z; axis++)
        cloud->values[axis][70] = cloud->values[axis][3];
    cloud->values[Q][0] = NAN;
    weft_array sums = pairs_of((struct pairing){
        "q_i * q_j / r", WEFT_F32, &cloud->points,
        .options = PAIRS(.reduce = WEFT_REDUCE_ROWS, .once = true), JOB(.device = test_device)});
    assert_true(isnan(element(&sums, 0)));
    for (uint64_t i = 1; i < cloud->count; i++)
        assert_true(i == 3 ? element(&sums, i) == INFINITY : isfinite(element(&sums, i)));
    free(sums.data);
    free(cloud);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_counts_once_however_it_is_cut),
        cmocka_unit_test(coulomb_sums_are_accurate_and_repeatable),
        cmocka_unit_test(long_rows_lose_no_accuracy),
        cmocka_unit_test(infinities_and_nans_reach_only_their_rows),
    };
    return run_on_each_device_and_simulated(tests);
}
