/* Seeded random shapes, strides, types, axes and limits, against plain loops. The values are small
 * whole numbers, so every result is exact. $WEFT_TEST_CASES sets how many are tried, and
 * $WEFT_TEST_SEED the number of the first. */
#include "support.h"

#include <stdio.h>

enum { MOST_RANK = 4, MOST_ELEMENTS = 30000, MARGIN = 64, FILLER = 0xa5 };

static uint64_t seed;
static unsigned number;

static uint64_t below(uint64_t count) {
    return test_random(&seed) % count;
}

/* An array in the middle of a block of its own, with a twin of that block on the device or not. */
struct operand {
    weft_array on_host;
    unsigned char *block;
    uint64_t size;
    weft_buffer *buffer;
};

static void choose_strides(weft_array *array, bool plain, uint64_t *first, uint64_t *size) {
    uint32_t order[MOST_RANK] = {0};
    for (uint32_t i = 0; i < array->rank; i++) {
        uint64_t at = plain ? i : below(i + 1);
        order[i] = order[at];
        order[at] = i;
    }
    *size = weft_dtype_size(array->dtype);
    for (uint32_t i = array->rank; i--;) {
        uint32_t axis = order[i];
        uint64_t step = *size * (!plain && !below(4) ? 2 : 1),
                 reach = step * (MAX(array->shape[axis], 1) - 1);
        bool backwards = !plain && !below(5);
        array->strides[axis] = backwards ? -(int64_t)step : (int64_t)step;
        *first += backwards ? reach : 0;
        *size = reach + step;
    }
}

static struct operand lay_out(weft_array array) {
    struct operand operand = {array};
    bool plain = below(2), on_device = !below(3);
    uint64_t first =
        MARGIN + (plain ? 0 : below(3) * weft_dtype_size(array.dtype)) + (!plain && !below(5));
    choose_strides(&operand.on_host, plain, &first, &operand.size);
    operand.size += 3 * MARGIN;
    operand.block = malloc(operand.size);
    assert_non_null(operand.block);
    memset(operand.block, FILLER, operand.size);
    operand.on_host.data = operand.block + first;
    operand.on_host.flags = !plain && !below(5) ? WEFT_ARRAY_SWAPPED : 0;
    if (on_device)
        assert_ok(weft_buffer_create(test_device, operand.size, NULL, &operand.buffer));
    return operand;
}

static weft_array given(const struct operand *operand) {
    weft_array array = operand->on_host;
    if (!operand->buffer)
        return array;
    assert_ok(weft_buffer_write(operand->buffer, 0, operand->block, operand->size));
    array.buffer = operand->buffer;
    array.offset = (uint64_t)((unsigned char *)array.data - operand->block);
    array.data = NULL;
    return array;
}

static void release(struct operand *operand) {
    weft_buffer_release(operand->buffer);
    free(operand->block);
}

/* The element that index `flat` of `whole`, in C order, is broadcast from. */
static unsigned char *element(const weft_array *array, const weft_array *whole, uint64_t flat) {
    unsigned char *at = array->data;
    for (uint32_t back = 1; back <= array->rank; flat /= whole->shape[whole->rank - back++])
        if (array->shape[array->rank - back] > 1)
            at += array->strides[array->rank - back] *
                  (int64_t)(flat % whole->shape[whole->rank - back]);
    return at;
}

static void encode(const weft_array *array, uint64_t value, unsigned char *to) {
    float narrow = (float)value;
    double wide = (double)value;
    uint64_t bits = array->dtype == WEFT_F16 ? half_from_double(wide) : value;
    size_t size = weft_dtype_size(array->dtype);
    const unsigned char *bytes = array->dtype == WEFT_F32   ? (void *)&narrow
                                 : array->dtype == WEFT_F64 ? (void *)&wide
                                                            : (void *)&bits;
    for (size_t i = 0; i < size; i++)
        to[i] = bytes[array->flags & WEFT_ARRAY_SWAPPED ? size - 1 - i : i];
}

/* Two inputs, where y broadcasts to x's shape, and their values over that shape in C order. */
struct problem {
    struct operand x, y;
    uint64_t count;
    unsigned char xs[MOST_ELEMENTS], ys[MOST_ELEMENTS];
    /* Element r of result k is at (k / inner * length + r) * inner + k % inner. */
    uint64_t length, inner;
    char axis[16];
};

static weft_array random_shape(void) {
    static const uint64_t lengths[] = {0,  1,  1,   2,   3,   3,    4,    5,    8,    17,   32,
                                       63, 64, 100, 256, 257, 1000, 1027, 4096, 9001, 29999};
    const uint32_t features = weft_device_get_info(test_device)->features;
    weft_array array = {.rank = (uint32_t)below(MOST_RANK + 1)};
    do
        array.dtype = (weft_dtype)(WEFT_I8 + below(WEFT_F64 - WEFT_I8 + 1));
    while (dtype_bits(array.dtype) == 64 && ~features & (WEFT_FEATURE_F64 | WEFT_FEATURE_I64));
    for (uint64_t count = UINT64_MAX; count > MOST_ELEMENTS;) {
        count = 1;
        for (uint32_t axis = 0; axis < array.rank; axis++) {
            array.shape[axis] = lengths[below(COUNT_OF(lengths))];
            count *= MAX(array.shape[axis], 1);
        }
    }
    return array;
}

static void fill(struct operand *operand, const weft_array *whole, uint64_t count,
                 unsigned char *values) {
    uint64_t salt = below(1000);
    for (uint64_t i = 0; i < count; i++) {
        unsigned char *at = element(&operand->on_host, whole, i);
        uint64_t state = (uint64_t)(at - operand->block) * 1000 + salt;
        values[i] = (unsigned char)(test_random(&state) % 10);
        encode(&operand->on_host, values[i], at);
    }
}

static void pose(struct problem *problem) {
    weft_array whole = random_shape(), part = whole;
    uint32_t dropped = (uint32_t)(below(3) ? 0 : below(whole.rank + 1));
    part.rank -= dropped;
    for (uint32_t axis = 0; axis < part.rank; axis++)
        part.shape[axis] = below(4) ? whole.shape[axis + dropped] : 1;
    problem->x = lay_out(whole);
    problem->y = lay_out(part);
    problem->length = problem->count = weft_array_get_count(&whole);
    fill(&problem->x, &whole, problem->count, problem->xs);
    fill(&problem->y, &whole, problem->count, problem->ys);
    problem->inner = 1;
    problem->axis[0] = 0;
    if (!whole.rank || !below(4))
        return;
    uint32_t axis = (uint32_t)below(whole.rank);
    snprintf(problem->axis, sizeof problem->axis, ", axis=%d",
             (int)axis - (below(2) ? (int)whole.rank : 0));
    problem->length = whole.shape[axis];
    while (++axis < whole.rank)
        problem->inner *= whole.shape[axis];
}

/* The outputs, by their names. */
static uint64_t expected(const struct problem *p, char name, uint64_t k) {
    if (name == 's' || name == 't')
        return name == 's' ? p->xs[k] + p->ys[k] : p->xs[k] > p->ys[k];
    uint64_t outer = name == 'n' ? k / p->inner / p->length : k / p->inner;
    uint64_t sum = 0, greatest = 0, least = 99, place = 0;
    for (uint64_t r = 0; r < p->length; r++) {
        uint64_t i = (outer * p->length + r) * p->inner + k % p->inner, both = p->xs[i] + p->ys[i];
        sum += (uint64_t)p->xs[i] * p->ys[i];
        greatest = MAX(greatest, both);
        place = both < least ? r : place;
        least = MIN(least, both);
    }
    return name == 'a'   ? sum
           : name == 'b' ? greatest
           : name == 'c' ? place
           : name == 'd' ? greatest > 16
                         : greatest - p->xs[k];
}

/* The whole block must be right, so no byte outside the elements has changed. */
static void check_output(const struct problem *problem, struct operand *output, const char *name,
                         const char *text) {
    unsigned char *got = malloc(output->size);
    assert_non_null(got);
    memcpy(got, output->block, output->size);
    if (output->buffer)
        assert_ok(weft_buffer_read(output->buffer, 0, got, output->size));
    memset(output->block, FILLER, output->size);
    for (uint64_t k = 0; k < weft_array_get_count(&output->on_host); k++)
        encode(&output->on_host, expected(problem, *name, k),
               element(&output->on_host, &output->on_host, k));
    bool right = !memcmp(got, output->block, output->size);
    free(got);
    if (!right)
        fail_msg("case %u: '%s' is wrong in `%s` over %s of shape %s", number, name, text,
                 weft_dtype_name(problem->x.on_host.dtype),
                 array_shape_text(&problem->x.on_host).string);
}

static void solve(const struct problem *problem, const char *text) {
    weft_formula *formula = create(text);
    const weft_formula_info *info = weft_formula_get_info(formula);
    weft_operand inputs[] = {{"x", given(&problem->x)}, {"y", given(&problem->y)}}, outputs[4];
    struct operand results[4];
    for (size_t i = 0; i < info->output_count; i++)
        outputs[i].name = info->outputs[i]->name;
    assert_ok(weft_formula_describe(formula, inputs, 2, outputs, info->output_count, NULL));
    for (size_t i = 0; i < info->output_count; i++) {
        results[i] = lay_out(outputs[i].array);
        outputs[i].array = given(&results[i]);
    }
    weft_limits limits = {sizeof limits, .max_binding_size = below(4) ? 0 : 8192,
                          .max_workgroup_threads = below(4) ? 0 : 64};
    weft_job_options options = {sizeof options, test_device, .budget = below(4) ? 0 : 256 << 10,
                                .limits = &limits};
    formula->as_gpu = below(2);
    if (weft_formula_evaluate(formula, inputs, 2, outputs, info->output_count, &options) != WEFT_OK)
        fail_msg("case %u: `%s`: %s", number, text, weft_last_error());
    for (size_t i = 0; i < info->output_count; i++) {
        check_output(problem, &results[i], outputs[i].name, text);
        release(&results[i]);
    }
    weft_formula_release(formula);
}

/* Each %s is the axis. `few` cases are for devices that compile slowly. */
static void try_cases(const char *pattern, bool needs_elements, unsigned few) {
    static struct problem problem;
    const char *wanted = getenv("WEFT_TEST_CASES");
    unsigned cases = wanted ? (unsigned)strtoul(wanted, NULL, 10) : is_thorough() ? 120 : few;
    const char *first = getenv("WEFT_TEST_SEED");
    for (number = first ? (unsigned)strtoul(first, NULL, 10) : 0; cases--; number++) {
        char text[200];
        seed = number + 1000003 * strlen(pattern);
        pose(&problem);
        snprintf(text, sizeof text, pattern, problem.axis, problem.axis, problem.axis,
                 problem.axis);
        /* The reference takes a whole axis for each element of a nested reduction. */
        if ((problem.length || !needs_elements) &&
            (*text != 'n' || problem.length * problem.count < 3000000))
            solve(&problem, text);
        release(&problem.x);
        release(&problem.y);
    }
}

static void elementwise_outputs_broadcast(void **state) {
    (void)state;
    try_cases("s = x + y; t = x > y", false, 2);
}

static void sums_take_any_axis(void **state) {
    (void)state;
    try_cases("a = sum(x * y%s); d = any(x + y > 16%s)", false, 1);
}

static void reductions_share_a_pass(void **state) {
    (void)state;
    try_cases("a = sum(x * y%s); b = max(x + y%s); c = argmin(x + y%s); d = any(x + y > 16%s)",
              true, 1);
}

static void reductions_may_be_inside_a_formula(void **state) {
    (void)state;
    try_cases("n = max(x + y%s, keepdims=True) - x", true, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elementwise_outputs_broadcast),
        cmocka_unit_test(sums_take_any_axis),
        cmocka_unit_test(reductions_share_a_pass),
        cmocka_unit_test(reductions_may_be_inside_a_formula),
    };
    return run_on_each_device_and_simulated(tests);
}
