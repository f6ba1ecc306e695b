/* Array descriptions, copies between layouts, and elements as text. */
#include "io/array.h"
#include "support/test.h"

#include <string.h>

static void shapes_give_strides_in_c_order(void **state) {
    (void)state;
    weft_array array = {WEFT_F32};
    assert_ok(weft_array_set_shape(&array, 3, (uint64_t[]){2, 3, 5}));
    assert_true(array.strides[0] == 60 && array.strides[1] == 20 && array.strides[2] == 4);
    assert_int_equal(weft_array_get_count(&array), 30);
    assert_string_equal(array_shape_text(&array).string, "(2, 3, 5)");
    assert_fails(weft_array_set_shape(&array, 3, (uint64_t[]){0, 1ULL << 31, 1ULL << 31}),
                 WEFT_ERROR_ARGUMENT, "2^63 bytes");
    assert_fails(weft_array_set_shape(&array, 33, array.shape), WEFT_ERROR_ARGUMENT, "33 axes");
}

static void wrong_descriptions_are_refused(void **state) {
    (void)state;
    float data[4] = {0};
    const weft_array good = weft_array_on_host(WEFT_F32, data, 4);
    weft_array bad = weft_array_on_host(WEFT_F32, data, 3);
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_ARGUMENT, "(3,) into f32 of shape (4,)");
    bad.strides[0] = INT64_MIN;
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_ARGUMENT, "strides span");
    bad = weft_array_on_host(WEFT_DTYPE_NONE, data, 4);
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_ARGUMENT, "is no type");
    bad = good;
    bad.offset = 4;
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_ARGUMENT, "an offset but no buffer");
    bad.flags = 64;
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_UNSUPPORTED, "a flag");
    bad.flags = WEFT_ARRAY_NUMBER;
    assert_fails(weft_array_copy(&good, &bad), WEFT_ERROR_ARGUMENT, "a number must be");
}

enum { SIDE = 9, ROOM = 1 << 15 };

/* Three axes in a random order, some reversed and some with gaps, around the middle of `memory`. */
static weft_array random_layout(uint64_t *seed, weft_array array, unsigned char *memory) {
    array.data = memory + ROOM / 2 + test_random(seed) % 8;
    array.flags = test_random(seed) % 2 ? WEFT_ARRAY_SWAPPED : 0;
    int64_t step = (int64_t)weft_dtype_size(array.dtype);
    uint64_t first = test_random(seed) % 3, turn = 1 + test_random(seed) % 2;
    for (uint64_t i = 0; i < 3; i++) {
        uint64_t axis = (first + i * turn) % 3;
        step += test_random(seed) % 4 == 0;
        array.strides[axis] = test_random(seed) % 4 ? step : -step;
        step *= (int64_t)array.shape[axis];
    }
    return array;
}

static unsigned char byte_of(const weft_array *array, uint64_t index, size_t byte) {
    const unsigned char *element = array->data;
    for (int axis = 2; axis >= 0; index /= array->shape[axis--])
        element += (int64_t)(index % array->shape[axis]) * array->strides[axis];
    return element[array->flags ? weft_dtype_size(array->dtype) - 1 - byte : byte];
}

static void copies_follow_any_layout(void **state) {
    (void)state;
    static unsigned char source[ROOM], target[ROOM];
    uint64_t seed = 1;
    for (size_t i = 0; i < ROOM; i++)
        source[i] = (unsigned char)test_random(&seed);
    for (int turn = 0; turn < 2000; turn++) {
        weft_array array = {(weft_dtype)(WEFT_BOOL + turn % 12), .rank = 3};
        for (int axis = 0; axis < 3; axis++)
            array.shape[axis] = 1 + test_random(&seed) % SIDE;
        weft_array from = random_layout(&seed, array, source);
        weft_array to = random_layout(&seed, array, target);
        assert_ok(weft_array_copy(&to, &from));
        for (uint64_t i = 0; i < weft_array_get_count(&array); i++)
            for (size_t byte = 0; byte < weft_dtype_size(array.dtype); byte++)
                assert_int_equal(byte_of(&to, i, byte), byte_of(&from, i, byte));
    }
}

static void elements_read_and_print_exactly(void **state) {
    (void)state;
    static const struct {
        weft_dtype dtype;
        const char *text, *printed;
    } cases[] = {
        {WEFT_BOOL, "1", "true"},
        {WEFT_I8, "-128", "-128"},
        {WEFT_U16, "0xffff", "65535"},
        {WEFT_I32, "+010", "10"},
        {WEFT_I32, "-2.0", "-2"},
        {WEFT_U32, "1e9", "1000000000"},
        {WEFT_I64, "-9223372036854775808", "-9223372036854775808"},
        {WEFT_U64, "18446744073709551615", "18446744073709551615"},
        {WEFT_F16, "0.1", "0.1"},
        {WEFT_F32, "16777217", "16777216"},
        {WEFT_F32, "-inf", "-inf"},
        {WEFT_F32, "1.4e-45", "1e-45"},
        {WEFT_F64, "4.9e-324", "5e-324"},
        {WEFT_F64, "0.30000000000000004", "0.30000000000000004"},
        {WEFT_F64, "-0.0", "-0"},
        {WEFT_F64, "NaN", "nan"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t element;
        assert_ok(weft_element_parse(cases[i].dtype, cases[i].text, &element));
        assert_string_equal(weft_element_format(cases[i].dtype, &element).string, cases[i].printed);
    }
}

static void elements_that_do_not_fit_are_refused(void **state) {
    (void)state;
    static const struct {
        weft_dtype dtype;
        const char *text, *message;
    } cases[] = {
        {WEFT_BOOL, "2", "neither true nor false"},
        {WEFT_I8, "128", "out of range for i8"},
        {WEFT_U32, "-1", "out of range for u32"},
        {WEFT_U32, "inf", "out of range for u32"},
        {WEFT_U64, "18446744073709551616", "out of range for u64"},
        {WEFT_I64, "9007199254740993.0", "write out its digits"},
        {WEFT_I32, "1.5", "not a whole number"},
        {WEFT_I32, "nan", "not a whole number"},
        {WEFT_I32, "--1", "not a number"},
        {WEFT_F16, "65520", "out of range for f16"},
        {WEFT_F32, "1e39", "out of range for f32"},
        {WEFT_F64, "1,5", "not a number"},
        {WEFT_F64, " 1", "not a number"},
        {WEFT_F64, "", "not a number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t element;
        assert_fails(weft_element_parse(cases[i].dtype, cases[i].text, &element),
                     WEFT_ERROR_ARGUMENT, cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_give_strides_in_c_order),
        cmocka_unit_test(wrong_descriptions_are_refused),
        cmocka_unit_test(copies_follow_any_layout),
        cmocka_unit_test(elements_read_and_print_exactly),
        cmocka_unit_test(elements_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
