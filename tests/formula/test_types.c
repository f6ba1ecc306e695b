/* NumPy's types and values at the edges, on every device. python_numpy is the sweep. */
#include "support.h"

#include <stdio.h>

/* Values are written as "type value", and a plain number has "=" in place of the space. */
struct answer {
    const char *term, *value;
};

static weft_dtype dtype_named(const char *text) {
    weft_dtype dtype = WEFT_F64;
    while (dtype > WEFT_BOOL && strncmp(text, weft_dtype_name(dtype), strcspn(text, " =")) != 0)
        dtype--;
    return dtype;
}

static weft_array read_value(const char *text, uint64_t *element) {
    const char *gap = strpbrk(text, " =");
    *element = 0;
    assert_ok(weft_element_parse(dtype_named(text), gap + 1, element));
    if (*gap == ' ')
        return weft_array_on_host(dtype_named(text), element, 1);
    return (weft_array){dtype_named(text), WEFT_ARRAY_NUMBER, .number.integer = (int64_t)*element};
}

enum { MOST_ANSWERS = 16 };

/* The terms are the outputs of one formula, so that a slow driver compiles little. */
static weft_status check(const char *x, const char *y, const struct answer *answers, size_t count) {
    static const char names[MOST_ANSWERS][2] = {"A", "B", "C", "D", "E", "F", "G", "H",
                                                "I", "J", "K", "L", "M", "N", "O", "P"};
    char text[1024], *end = text;
    uint64_t given[2], got[MOST_ANSWERS] = {0}, expected[MOST_ANSWERS];
    weft_operand outputs[MOST_ANSWERS];
    for (size_t i = 0; i < count; i++) {
        end += snprintf(end, 64, "%s = %s\n", names[i], answers[i].term);
        outputs[i] = (weft_operand){names[i], read_value(answers[i].value, &expected[i])};
        outputs[i].array.data = &got[i];
    }
    weft_formula *formula = create(text);
    weft_status status = weft_formula_evaluate(
        formula, OPERANDS({"x", read_value(x, &given[0])}, {"y", read_value(y, &given[1])}),
        outputs, count, ON_TEST_DEVICE);
    weft_formula_release(formula);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        weft_element_text value = weft_element_format(outputs[i].array.dtype, &got[i]);
        weft_element_text wanted = weft_element_format(outputs[i].array.dtype, &expected[i]);
        if (strcmp(value.string, wanted.string) != 0)
            fail_msg("%s of %s and %s is %s", answers[i].term, x, y, value.string);
    }
    return status;
}

#define CHECK(x, y, ...)                                                                           \
    check(x, y, (struct answer[]){__VA_ARGS__},                                                    \
          sizeof((struct answer[]){__VA_ARGS__}) / sizeof(struct answer))

static void integers_divide_downward_and_by_zero(void **state) {
    (void)state;
    assert_ok(CHECK("i32 -13", "i32 0", {"x % 5", "i32 2"}, {"x // 5", "i32 -3"},
                    {"fmod(x, 5)", "i32 -3"}, {"(y + 9) % y", "i32 0"}, {"x // y", "i32 0"},
                    {"(y - 2**30 - 2**30) // (y - 1)", "i32 -2147483648"}, {"x / y", "f64 -inf"}));
}

static void narrow_types_wrap_and_round_at_each_step(void **state) {
    (void)state;
    assert_ok(CHECK("u8 200", "i8 -128", {"(x + x) // 2", "u8 72"}, {"x + y", "i16 72"},
                    {"abs(y)", "i8 -128"}, {"x << x", "u8 0"}, {"y >> 100", "i8 -1"},
                    {"x ** 3", "u8 0"}, {"f16(x) * 11 + 1 + 1", "f16 2200"},
                    {"sqrt(x)", "f16 14.14"}));
}

static void integers_compare_by_value(void **state) {
    (void)state;
    assert_ok(CHECK("i64 -1", "u64 18446744073709551615", {"x < y", "bool true"},
                    {"x == y", "bool false"}, {"y == 2**64 - 1", "bool true"},
                    {"u8(y) < 1000", "bool true"}, {"y > -1", "bool true"},
                    {"clip(u8(y), -5, 300)", "u8 255"}, {"-2 < x < 0", "bool true"}));
    assert_ok(CHECK("i64 1", "i64=9007199254740993", {"x * y", "i64 9007199254740993"},
                    {"x * (y * y // y - 1)", "i64 9007199254740992"},
                    {"f32(x) * 2 ** (y - y - 2)", "f32 0.25"}));
}

static void floats_keep_their_type_and_their_special_values(void **state) {
    (void)state;
    assert_ok(CHECK("f32 -1", "f32 nan", {"where(x > 0, x, -inf)", "f32 -inf"},
                    {"where(-2 * x > 0, -2 * x, -inf)", "f32 2"}, {"y != y", "bool true"},
                    {"-3 * x * 0.5", "f32 1.5"}, {"maximum(x, y)", "f32 nan"},
                    {"fmax(x, y)", "f32 -1"},
                    {"abs(sin(-1e6 * x) + 0.3499935) < 2e-7", "bool true"},
                    {"not y or x and 0", "bool false"}));
}

/* Rounding to f32 first, or to a subnormal on the way, would make each of these a tie. */
static void results_are_rounded_once(void **state) {
    (void)state;
    assert_ok(CHECK("f64 1.000488281250001", "f32 1.0000001", {"f16(x)", "f16 1.001"},
                    {"ldexp(y / 1024, -140)", "f32 1e-45"}));
}

static void floats_that_no_integer_holds_cast_as_on_x86(void **state) {
    (void)state;
    assert_ok(CHECK("f32 -2.75", "f32 nan", {"i32(x)", "i32 -2"}, {"u8(x)", "u8 254"},
                    {"u32(x)", "u32 4294967294"}, {"i32(y)", "i32 -2147483648"},
                    {"i32(x * -1e10)", "i32 -2147483648"}, {"i16(y)", "i16 0"},
                    {"i64(y)", "i64 -9223372036854775808"}, {"bool(y)", "bool true"}));
}

static void values_that_numpy_refuses_fail_the_call(void **state) {
    (void)state;
    const weft_status refused = WEFT_ERROR_ARGUMENT;
    assert_fails(CHECK("u8 1", "i64=256", {"x + y", "u8 0"}), refused,
                 "256 is out of bounds for u8");
    assert_fails(CHECK("i32 2", "i64=-1", {"x ** y", "i32 0"}), refused, "negative integer powers");
    assert_fails(CHECK("i32 2", "i32 -1", {"x ** y", "i32 0"}), refused, "negative integer powers");
    assert_fails(CHECK("i32 2", "i64=1", {"x + (y << 130) % 5", "i32 0"}), refused,
                 "grew too large");
    assert_fails(CHECK("i32 2", "f32 nan", {"x + i32(nanargmax(y))", "i32 0"}), refused, "are NaN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_divide_downward_and_by_zero),
        cmocka_unit_test(narrow_types_wrap_and_round_at_each_step),
        cmocka_unit_test(integers_compare_by_value),
        cmocka_unit_test(floats_keep_their_type_and_their_special_values),
        cmocka_unit_test(results_are_rounded_once),
        cmocka_unit_test(floats_that_no_integer_holds_cast_as_on_x86),
        cmocka_unit_test(values_that_numpy_refuses_fail_the_call),
    };
    return run_on_each_device(tests);
}
