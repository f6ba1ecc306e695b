/* Syntax, limits, types and the generated kernel. */
#include "support.h"

#include "support/folder.h"

#include <stdio.h>

static void options_name_and_bound_the_text(void **state) {
    (void)state;
    weft_formula *formula;
    const weft_formula_options *options =
        WEFT_OPTIONS(weft_formula_options, .name = "box", .length = 5);
    assert_fails(weft_formula_create("1 +\n$ and more", options, &formula), WEFT_ERROR_SOURCE,
                 "box:2:1: error: unexpected '$'");
    assert_fails(weft_formula_create("x\0+ 1", options, &formula), WEFT_ERROR_SOURCE, "U+0000");
    assert_ok(weft_formula_create("x + 1 and more", options, &formula));
    weft_formula_release(formula);
}

static void inputs_are_listed_in_order(void **state) {
    (void)state;
    weft_formula *formula = create("b * pi + inflow - b / sin(nanny)");
    const weft_formula_info *info = weft_formula_get_info(formula);
    const char *names[] = {"b", "pi", "inflow", "nanny"};
    assert_int_equal(info->input_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(info->inputs[i]->name, names[i]);
        assert_int_equal(info->inputs[i]->has_default, i == 1);
    }
    weft_formula_release(formula);
}

static weft_dtype result_type(const char *text) {
    static const double values[2];
    weft_formula *formula = create(text);
    weft_operand output = {0};
    assert_ok(weft_formula_describe(
        formula,
        OPERANDS({"a32", weft_array_on_host(WEFT_F32, NULL, 2)}, {"a64", F64(values)},
                 {"s32", scalar(WEFT_F32, values)}, {"s64", scalar(WEFT_F64, values)},
                 {"n", weft_array_number(1)}, {"unused", weft_array_on_host(WEFT_I8, values, 7)}),
        &output, 1, NULL));
    assert_int_equal(weft_array_get_count(&output.array), strchr(text, 'a') ? 2 : 1);
    weft_formula_release(formula);
    return output.array.dtype;
}

static void numbers_are_weak_and_arrays_are_not(void **state) {
    (void)state;
    assert_int_equal(result_type("a32 * 0.5 + n * pi"), WEFT_F32);
    assert_int_equal(result_type("a32 * sqrt(n + 2)"), WEFT_F32);
    assert_int_equal(result_type("a32 + s32"), WEFT_F32);
    assert_int_equal(result_type("a32 + s64"), WEFT_F64);
    assert_int_equal(result_type("a32 + a64"), WEFT_F64);
    assert_int_equal(result_type("s32 * n"), WEFT_F32);
    assert_int_equal(result_type("n + 1"), WEFT_F64);
}

static void operands_that_do_not_fit_are_refused(void **state) {
    (void)state;
    float three[3] = {0}, two[2] = {0}, one[1] = {0}, out[3];
    double wide[3];
    weft_formula *formula = create("xs + y");
    weft_operand xs = {"xs", F32(three)}, y = {"y", F32(three)};
    assert_fails(run(formula, F32(out), OPERANDS(xs, {"y", F32(two)})), WEFT_ERROR_ARGUMENT,
                 "'xs' has (3,) and 'y' has (2,)");
    assert_fails(run(formula, F32(one), OPERANDS(xs, {"y", F32(one)})), WEFT_ERROR_ARGUMENT,
                 "shape (1,), but the result has shape (3,)");
    assert_fails(run(formula, F32(two), OPERANDS(xs, y)), WEFT_ERROR_ARGUMENT,
                 "shape (2,), but the result has shape (3,)");
    assert_fails(run(formula, F64(wide), OPERANDS(xs, y)), WEFT_ERROR_ARGUMENT, "result is f32");
    assert_fails(run(formula, F32(out), OPERANDS(xs)), WEFT_ERROR_SOURCE,
                 "<formula>:1:6: error: no input is named 'y'");
    assert_fails(run(formula, F32(out), OPERANDS({"xss", F32(three)}, y)), WEFT_ERROR_SOURCE,
                 "did you mean 'xss'?");
    assert_fails(run(formula, F32(out), OPERANDS(xs, y, y)), WEFT_ERROR_ARGUMENT, "given twice");
    assert_fails(run(formula, weft_array_on_host(WEFT_F32, NULL, 3), OPERANDS(xs, y)),
                 WEFT_ERROR_ARGUMENT, "the output: the array has no memory");
    weft_array folded = F32(out);
    folded.strides[0] = 0;
    assert_fails(run(formula, folded, OPERANDS(xs, y)), WEFT_ERROR_ARGUMENT, "elements overlap");
    assert_fails(run(formula, F32(out), NULL, 2), WEFT_ERROR_ARGUMENT, "NULL");
    assert_fails(run(NULL, F32(out), OPERANDS(xs, y)), WEFT_ERROR_ARGUMENT, "NULL");
    assert_fails(weft_formula_evaluate(formula, OPERANDS(xs, y), NULL, 0, NULL),
                 WEFT_ERROR_ARGUMENT, "1 output");
    assert_fails(weft_formula_evaluate(formula, OPERANDS(xs, y), &y, 1, NULL), WEFT_ERROR_ARGUMENT,
                 "no output named 'y'");
    weft_formula_release(formula);
}

static size_t occurrences(const char *text, const char *fragment) {
    float x[1], out[1];
    char *wgsl;
    weft_formula *formula = create(text);
    assert_ok(weft_formula_translate(formula, OPERANDS({"x", F32(x)}, {"n", weft_array_number(2)}),
                                     &(weft_operand){NULL, F32(out)}, 1, NULL, &wgsl));
    size_t count = 0;
    for (const char *at = wgsl; (at = strstr(at, fragment)); at++)
        count++;
    weft_free(wgsl);
    weft_formula_release(formula);
    return count;
}

static void shared_terms_are_computed_once(void **state) {
    (void)state;
    assert_int_equal(occurrences("sin(x + 1) * sin(1 + x) - sin((x + 1))", "sin("), 1);
    assert_int_equal(occurrences("x^2 + x*x + x**4", " * "), 2);
    assert_int_equal(occurrences("x * sin(n) + cos(2 * pi)", "sin("), 0);
    char *open = repeated("", "(", 30, "x"), *squares = repeated(open, ")^2", 30, "");
    assert_int_equal(occurrences(squares, " * "), 30);
    free(open);
    free(squares);
}

static double value_of(char *text) {
    double x[] = {3}, out[1];
    assert_ok(evaluate_text(text, F64(out), OPERANDS({"x", F64(x)})));
    free(text);
    return out[0];
}

static void deep_and_long_formulas_work(void **state) {
    (void)state;
    char *open = repeated("", "(", 400000, "x");
    assert_true(value_of(repeated(open, ")", 400000, "")) == 3);
    free(open);
    assert_true(value_of(repeated("", "-", 20001, "x")) == -3);
    assert_true(value_of(repeated("x", "+x", 20000, "")) == 60003);
    assert_true(value_of(repeated("x", "^1", 20000, "")) == 3);
}

static void assert_too_large(char *text, const char *message) {
    weft_formula *formula;
    assert_fails(weft_formula_create(text, NULL, &formula), WEFT_ERROR_SOURCE, message);
    free(text);
}

/* `pattern` has one %d. */
static char *sum_of(const char *pattern, int count) {
    char *text = repeated("", "                ", (size_t)count, ""), *end = text;
    for (int i = 0; i < count; i++)
        end += snprintf(end, 16, pattern, i);
    return text;
}

static void limits_are_stated(void **state) {
    (void)state;
    assert_too_large(repeated("x", " ", FORMULA_MAX_BYTES, ""), "longer than 1048576 bytes");
    assert_too_large(repeated("x", "+x", FORMULA_MAX_TERMS, ""), "more than 32768 distinct terms");
    assert_too_large(sum_of("+x%d", FORMULA_MAX_INPUTS + 1), "more than 1000 inputs");
    double x[] = {1}, out[1];
    char *most = sum_of("+x*(n+%d)", 1000), *too_many = sum_of("+x*(n+%d)", 1001);
    weft_operand inputs[] = {{"x", F64(x)}, {"n", weft_array_number(1)}};
    assert_ok(evaluate_text(most, F64(out), inputs, 2));
    assert_true(out[0] == 500500);
    assert_fails(evaluate_text(too_many, F64(out), inputs, 2), WEFT_ERROR_UNSUPPORTED,
                 "more than 1000 distinct scalar terms");
    free(most);
    free(too_many);
}

static void the_environment_names_the_default_device(void **state) {
    (void)state;
    double out = 0;
    setenv("WEFT_DEVICE", "abacus", 1);
    assert_int_not_equal(evaluate_text("1 + 1.0", scalar(WEFT_F64, &out), NULL, 0), WEFT_OK);
    assert_contains(weft_last_error(), "abacus");
    setenv("WEFT_DEVICE", "cpu:interp", 1);
    assert_ok(evaluate_text("1 + 1.0", scalar(WEFT_F64, &out), NULL, 0));
    assert_true(out == 2);
}

static bool sums_many_rows(void *formula) {
    static double x[1 << 18], out[1 << 18];
    const size_t last = COUNT_OF(x) - 1;
    x[last] += 1;
    return run(formula, F64(out), OPERANDS({"x", F64(x)})) == WEFT_OK && out[last] == 2 * x[last];
}

static void a_forked_child_can_evaluate(void **state) {
    (void)state;
    weft_formula *formula = create("x + x");
    assert_true(sums_many_rows(formula));
    assert_child_succeeds(child_start(sums_many_rows, formula));
    weft_formula_release(formula);
}

int main(void) {
    unsetenv("WEFT_DEVICE");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_name_and_bound_the_text),
        cmocka_unit_test(inputs_are_listed_in_order),
        cmocka_unit_test(numbers_are_weak_and_arrays_are_not),
        cmocka_unit_test(operands_that_do_not_fit_are_refused),
        cmocka_unit_test(shared_terms_are_computed_once),
        cmocka_unit_test(deep_and_long_formulas_work),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(a_forked_child_can_evaluate),
        cmocka_unit_test(the_environment_names_the_default_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
