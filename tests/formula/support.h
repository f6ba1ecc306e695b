/* What the tests of formulas share. */
#ifndef WEFT_TESTS_FORMULA_SUPPORT_H
#define WEFT_TESTS_FORMULA_SUPPORT_H

#include "formula/formula.h"
#include "support/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A list and its length, as two arguments. */
#define OPERANDS(...)                                                                              \
    (weft_operand[]){__VA_ARGS__}, sizeof((weft_operand[]){__VA_ARGS__}) / sizeof(weft_operand)

#define F32(array) weft_array_on_host(WEFT_F32, array, COUNT_OF(array))
#define F64(array) weft_array_on_host(WEFT_F64, array, COUNT_OF(array))
#define ON_TEST_DEVICE WEFT_OPTIONS(weft_job_options, .device = test_device, .limits = test_limits)

static const weft_limits *test_limits;

static inline weft_formula *create(const char *text) {
    weft_formula *formula;
    assert_ok(weft_formula_create(text, NULL, &formula));
    return formula;
}

static inline weft_status run(weft_formula *formula, weft_array output, const weft_operand *inputs,
                              size_t count) {
    return weft_formula_evaluate(formula, inputs, count, &(weft_operand){NULL, output}, 1,
                                 ON_TEST_DEVICE);
}

static inline weft_status evaluate_text(const char *text, weft_array output,
                                        const weft_operand *inputs, size_t count) {
    weft_formula *formula = create(text);
    weft_status status = run(formula, output, inputs, count);
    weft_formula_release(formula);
    return status;
}

static inline weft_array scalar(weft_dtype dtype, const void *value) {
    return (weft_array){.dtype = dtype, .data = (void *)value};
}

static inline weft_array shaped(weft_array array, uint64_t rows, uint64_t columns) {
    assert_ok(weft_array_set_shape(&array, 2, (uint64_t[]){rows, columns}));
    return array;
}

/* Devices that compile slowly get a sample of the cases, unless $WEFT_TEST_CASES is set. */
static inline bool is_thorough(void) {
    return !strcmp(test_device_id, "cpu:interp") || !strcmp(test_device_id, "simulated") ||
           getenv("WEFT_TEST_CASES");
}

/* By the workspace that a lone thread gets. */
static inline uint64_t compilations(weft_formula *formula) {
    const struct workspace *workspace = formula->workspaces.idle[0];
    uint64_t count = 0;
    for (size_t i = 0; i < KEPT_PROGRAMS && workspace->programs[i]; i++)
        LIST_FOR (k, &workspace->programs[i]->bodies)
            count += workspace->programs[i]->bodies.items[k]->compilations;
    return count;
}

/* Equal with the same sign, or both NaN. */
static inline bool identical(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* `count` copies of `part` between a head and a tail, for free(). */
static inline char *repeated(const char *head, const char *part, size_t count, const char *tail) {
    char *text = malloc(strlen(head) + count * strlen(part) + strlen(tail) + 1);
    assert_non_null(text);
    char *end = stpcpy(text, head);
    while (count--)
        end = stpcpy(end, part);
    stpcpy(end, tail);
    return text;
}

#endif
