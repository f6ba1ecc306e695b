/* Seeded points, and calls over them. */
#ifndef WEFT_TESTS_PAIRINGS_H
#define WEFT_TESTS_PAIRINGS_H

#include "plan/support.h"

#include <math.h>

#define PAIRS(...) WEFT_OPTIONS(weft_pairs_options, __VA_ARGS__)

enum { X, Y, Z, Q, FIELDS };

/* Its values are whole multiples of a power of two, so f32 holds them. */
struct cloud {
    uint64_t count;
    double *values[FIELDS];
    weft_operand fields[FIELDS];
    weft_points points;
};

/* Coordinates are from -8 to 8, and q is a whole number from 1 to 8. Give it to free(). */
static inline struct cloud *make_cloud(uint64_t count, uint64_t seed) {
    static const char *const names[FIELDS] = {"x", "y", "z", "q"};
    struct cloud *cloud = malloc(sizeof *cloud + FIELDS * count * sizeof(double));
    assert_non_null(cloud);
    cloud->count = count;
    for (int field = 0; field < FIELDS; field++) {
        double *values = cloud->values[field] = (double *)(cloud + 1) + field * count;
        for (uint64_t i = 0; i < count; i++) {
            double random = (double)(test_random(&seed) >> 44);
            values[i] = field == Q ? 1 + fmod(random, 8) : random / 65536 - 8;
        }
        cloud->fields[field] =
            (weft_operand){names[field], weft_array_on_host(WEFT_F64, values, count)};
    }
    cloud->points = (weft_points){sizeof cloud->points, cloud->fields, FIELDS};
    return cloud;
}

struct pairing {
    const char *text;
    weft_dtype dtype;
    const weft_points *points, *others;
    const weft_pairs_options *options;
    const weft_job_options *job;
};

/* The result's memory starts as NaNs, is for free(), and is there also after a failure. */
static inline weft_status try_pairs(struct pairing pairing, weft_array *result) {
    weft_formula *formula;
    assert_ok(weft_formula_create(pairing.text, NULL, &formula));
    weft_array shape = {0};
    *result = (weft_array){pairing.dtype};
    weft_status status =
        weft_pairs_describe(formula, pairing.points, pairing.others, pairing.options, &shape);
    assert_ok(weft_array_set_shape(result, shape.rank, shape.shape));
    size_t size = weft_array_get_count(result) * weft_dtype_size(pairing.dtype);
    result->data = malloc(size + 1);
    assert_non_null(result->data);
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)result->data)[i] = 0xff;
    if (status == WEFT_OK)
        status = weft_pairs_evaluate(formula, pairing.points, pairing.others, pairing.options,
                                     result, pairing.job);
    weft_formula_release(formula);
    return status;
}

static inline weft_array pairs_of(struct pairing pairing) {
    weft_array result;
    assert_ok(try_pairs(pairing, &result));
    return result;
}

static inline double element(const weft_array *result, uint64_t index) {
    return result->dtype == WEFT_F32 ? ((float *)result->data)[index]
                                     : ((double *)result->data)[index];
}

#endif
