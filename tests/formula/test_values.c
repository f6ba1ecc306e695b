/* Values on every device, against NumPy's known answers and the C library in long double. */
#include "support.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>

static const weft_dtype float_types[] = {WEFT_F32, WEFT_F64};

enum { ROWS = 6000 };

/* Holds values of either type. */
union column {
    float f32[ROWS];
    double f64[ROWS];
};

static void put(union column *column, weft_dtype dtype, size_t row, double value) {
    if (dtype == WEFT_F32)
        column->f32[row] = (float)value;
    else
        column->f64[row] = value;
}

static double get(const union column *column, weft_dtype dtype, size_t row) {
    return dtype == WEFT_F32 ? column->f32[row] : column->f64[row];
}

static union column xs, ys, results;

static void evaluate_columns(const char *text, weft_dtype dtype, size_t rows) {
    assert_ok(evaluate_text(text, weft_array_on_host(dtype, &results, rows),
                            OPERANDS({"x", weft_array_on_host(dtype, &xs, rows)},
                                     {"y", weft_array_on_host(dtype, &ys, rows)})));
}

static void known_answers(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double x, y, expected;
    } cases[] = {
        {"-x^2", 5, 0, -25},
        {"(-x)^2", 5, 0, 25},
        {"x^3^2", 2, 0, 512},
        {"2^-x * y", 2, 3, 0.75},
        {"x - y - 1 + x / y / 2", 8, 2, 7},
        {"-x % y * +2", 13, 5, 4},
        {"x**2 + 2*x + 1.5", -3, 0, 4.5},
        {"x^y", -3, 3, -27},
        {"x^0", NAN, 0, 1},
        {"x % y", 1e8, 3, 1},
        {"x / y", 1, 0, INFINITY},
        {"x / y", 0, 0, NAN},
        {"x * -inf", 2, 0, -INFINITY},
        {"x + nan", 2, 0, NAN},
        {"x * 1e999 + 1/0", 2, 0, INFINITY},
        {"x * -0.0", 2, 0, -0.0},
        {"x + 0", -0.0, 0, 0.0},
        {"x - x", INFINITY, 0, NAN},
        {"tanh(x) - tanh(y)", 200, -200, 2},
        {"x + (16777217 - 16777216)", 0, 0, 1},
        {"x * (-13 % 5 + round(2.5) + round(-3.5) + sign(-7) + .5e1 + 1.)", 1, 0, 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t t = 0; t < COUNT_OF(float_types); t++) {
            put(&xs, float_types[t], 0, cases[i].x);
            put(&ys, float_types[t], 0, cases[i].y);
            evaluate_columns(cases[i].text, float_types[t], 1);
            if (!identical(get(&results, float_types[t], 0), cases[i].expected))
                fail_msg("%s gave %g", cases[i].text, get(&results, float_types[t], 0));
        }
}

/* One formula serves both signs in turn, as a slider would drive it. */
static void a_power_of_whole_numbers_has_pythons_type(void **state) {
    (void)state;
    weft_formula *formula = create("k * 2^(3 - n)");
    int32_t k[] = {3, -5}, whole[2];
    double real[2];
    for (int turn = 0; turn < 12; turn++) {
        weft_array n = {WEFT_I64, WEFT_ARRAY_NUMBER, .number.integer = turn % 6};
        weft_operand inputs[] = {{"k", weft_array_on_host(WEFT_I32, k, 2)}, {"n", n}}, result = {0};
        bool negative = n.number.integer > 3;
        assert_ok(weft_formula_describe(formula, inputs, 2, &result, 1, NULL));
        assert_int_equal(result.array.dtype, negative ? WEFT_F64 : WEFT_I32);
        result.array.data = negative ? (void *)real : whole;
        assert_ok(run(formula, result.array, inputs, 2));
        for (int i = 0; i < 2; i++)
            assert_true((negative ? real[i] : whole[i]) == ldexp(k[i], 3 - turn % 6));
    }
    weft_formula_release(formula);
}

static void each_operation_has_its_operands_precision(void **state) {
    (void)state;
    float narrow[] = {16777216}, out32[1];
    double wide[] = {16777217}, out64[1], tenth = 0.1;
    weft_operand inputs[] = {{"a", F32(narrow)},
                             {"b", F64(wide)},
                             {"n", weft_array_number(0.1)},
                             {"s", scalar(WEFT_F64, &tenth)}};
    assert_ok(evaluate_text("b - a", F64(out64), inputs, 4));
    assert_true(out64[0] == 1);
    assert_ok(evaluate_text("b - (a + 1)", F64(out64), inputs, 4));
    assert_true(out64[0] == 1);
    assert_ok(evaluate_text("a * n + b * n", F64(out64), inputs, 4));
    assert_true(out64[0] == 16777216 * (double)0.1F + 16777217 * 0.1);
    assert_ok(evaluate_text("a * s", F64(out64), inputs, 4));
    assert_true(out64[0] == 16777216 * 0.1);
    assert_ok(evaluate_text("a * ((n + 1e9) - 1e9)", F32(out32), inputs, 4));
    assert_true(out32[0] == 16777216 * (float)((0.1 + 1e9) - 1e9));
}

static void constants_keep_every_bit(void **state) {
    (void)state;
    static const char *const texts[] = {"0.1",    "7.038531e-26",
                                        "1e-45",  "3.4028235e38",
                                        "1e39",   "1.17549435e-38",
                                        "5e-324", "1.7976931348623157e308",
                                        "1e-300", "123456789012345678901234567890"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t t = 0; t < COUNT_OF(float_types); t++) {
            char text[64];
            snprintf(text, sizeof text, "x * %s", texts[i]);
            put(&xs, float_types[t], 0, 1);
            put(&ys, float_types[t], 0, strtod(texts[i], NULL));
            evaluate_columns(text, float_types[t], 1);
            assert_true(get(&results, float_types[t], 0) == get(&ys, float_types[t], 0));
        }
}

static void a_scalar_half_is_a_square_root(void **state) {
    (void)state;
    double x[] = {-INFINITY, -0.0, 4}, halves[] = {0.5, 0.5, 0.5}, out[3];
    assert_ok(
        evaluate_text("x^y", F64(out), OPERANDS({"x", F64(x)}, {"y", weft_array_number(0.5)})));
    assert_true(isnan(out[0]) && identical(out[1], -0.0) && out[2] == 2);
    assert_ok(evaluate_text("x^y", F64(out), OPERANDS({"x", F64(x)}, {"y", F64(halves)})));
    assert_true(out[0] == INFINITY && identical(out[1], 0.0) && out[2] == 2);
}

static void any_name_is_an_ordinary_name(void **state) {
    (void)state;
    double x[] = {400}, out[1];
    weft_array two = weft_array_number(2),
               seven = {WEFT_I64, WEFT_ARRAY_NUMBER, .number.integer = 7};
    assert_ok(evaluate_text("2.5e-3*λ + loop * float + sin * p + e + out + 温度", F64(out),
                            OPERANDS({"λ", F64(x)}, {"loop", two}, {"float", F64(x)}, {"sin", two},
                                     {"p", two}, {"e", seven}, {"out", F64(x)}, {"温度", two})));
    assert_true(out[0] == 1 + 800 + 4 + 7 + 400 + 2);
}

static void the_locale_changes_nothing(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        puts("SKIPPED formulas in a German locale: de_DE.UTF-8 is not installed");
        skip();
    }
    double x[] = {4}, out[1];
    weft_status status = evaluate_text("x*1.25", F64(out), OPERANDS({"x", F64(x)}));
    setlocale(LC_ALL, "C");
    assert_ok(status);
    assert_true(out[0] == 5);
}

static const double specials[] = {0,     -0.0,   1,       -1,       0.5,      -0.5,     1.5,
                                  2.5,   -2.5,   3,       -3,       1e6,      88.7,     -103,
                                  709.7, -744,   FLT_MAX, FLT_MIN,  DBL_MAX,  0x1p-149, 0x1p-1074,
                                  NAN,   0x1p23, 0x1p52,  INFINITY, -INFINITY};

/* Every pair of special values, then by turns any bit pattern, a moderate size, and near 1. */
static void fill_columns(weft_dtype dtype) {
    uint64_t seed = dtype;
    for (size_t i = 0; i < (size_t)2 * ROWS; i++) {
        union column *column = i % 2 ? &ys : &xs;
        size_t row = i / 2, count = COUNT_OF(specials);
        uint64_t bits = test_random(&seed);
        double unit = (double)(bits >> 11) * 0x1p-52 - 1;
        if (row < count * count)
            put(column, dtype, row, specials[i % 2 ? row / count : row % count]);
        else if (row % 3 == 0)
            memcpy((char *)column + row * weft_dtype_size(dtype), &bits, weft_dtype_size(dtype));
        else
            put(column, dtype, row, row % 3 == 1 ? ldexp(unit, (int)(bits % 20) - 8) : unit * 1.1);
    }
}

static bool within_ulps(double got, long double exact, weft_dtype dtype, double allowed) {
    double rounded = dtype == WEFT_F32 ? (float)exact : (double)exact;
    if (identical(got, rounded))
        return true;
    if (exact == 0 || !isfinite(rounded) || !isfinite(got))
        return false;
    int exponent = MAX(ilogbl(exact), dtype == WEFT_F32 ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1);
    int digits = dtype == WEFT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return fabsl(got - exact) <= allowed * ldexpl(1, exponent - digits + 1);
}

struct reference {
    const char *text;
    double ulps;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
    long double second; /* in place of y, unless it is 0 */
};

static void check_reference(const struct reference *reference, weft_dtype dtype) {
    evaluate_columns(reference->text, dtype, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        double x = get(&xs, dtype, row), y = get(&ys, dtype, row), got = get(&results, dtype, row);
        long double exact = reference->unary
                                ? reference->unary(x)
                                : reference->binary(x, reference->second ? reference->second : y);
        if (!within_ulps(got, exact, dtype, reference->ulps))
            fail_msg("%s in %s at %.17g, %.17g is %.17g, not %.17Lg", reference->text,
                     weft_dtype_name(dtype), x, y, got, exact);
    }
}

static long double sign_of(long double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static long double python_modulo(long double x, long double y) {
    long double rest = fmodl(x, y);
    if (isnan(rest) || !signbit(rest) == !signbit(y))
        return rest;
    return rest == 0 ? -rest : rest + y;
}

static long double quotient(long double x, long double y) {
    return x / y;
}

static void functions_are_within_4_ulp_everywhere(void **state) {
    (void)state;
    /* Correct rounding is half an ulp, and a little more for the reference's own rounding. */
    const double rounded = 0.501;
    const struct reference references[] = {
        {"sin(x)", 4, sinl},
        {"cos(x)", 4, cosl},
        {"tan(x)", 4, tanl},
        {"asin(x)", 4, asinl},
        {"arccos(x)", 4, acosl},
        {"atan(x)", 4, atanl},
        {"sinh(x)", 4, sinhl},
        {"cosh(x)", 4, coshl},
        {"tanh(x)", 4, tanhl},
        {"exp(x)", 4, expl},
        {"log(x)", 4, logl},
        {"log2(x)", 4, log2l},
        {"sqrt(x)", rounded, sqrtl},
        {"x^0.5", rounded, sqrtl},
        {"abs(x)", 0, fabsl},
        {"floor(x)", 0, floorl},
        {"ceil(x)", 0, ceill},
        {"round(x)", 0, rintl},
        {"sign(x)", 0, sign_of},
        {"x / y", rounded, NULL, quotient},
        {"x % y", rounded, NULL, python_modulo},
        {"x ^ y", 4, NULL, powl},
        {"x ^ 2", rounded, NULL, powl, 2},
        {"x ^ -1", rounded, NULL, powl, -1},
        {"x ^ 3", 4, NULL, powl, 3},
        {"x ^ 4", 4, NULL, powl, 4},
        {"x ^ -2", 4, NULL, powl, -2},
        {"x ^ 7", 4, NULL, powl, 7},
    };
    for (size_t t = 0; t < COUNT_OF(float_types); t++) {
        fill_columns(float_types[t]);
        for (size_t i = 0; i < COUNT_OF(references); i++)
            check_reference(&references[i], float_types[t]);
    }
}

static void products_are_not_fused_into_sums(void **state) {
    (void)state;
    double x[] = {1 + 0x1p-30}, y[] = {1 + 0x1p-29}, out[1];
    assert_ok(evaluate_text("x*x - y", F64(out), OPERANDS({"x", F64(x)}, {"y", F64(y)})));
    assert_true(out[0] == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_answers),
        cmocka_unit_test(a_power_of_whole_numbers_has_pythons_type),
        cmocka_unit_test(each_operation_has_its_operands_precision),
        cmocka_unit_test(constants_keep_every_bit),
        cmocka_unit_test(a_scalar_half_is_a_square_root),
        cmocka_unit_test(any_name_is_an_ordinary_name),
        cmocka_unit_test(the_locale_changes_nothing),
        cmocka_unit_test(functions_are_within_4_ulp_everywhere),
        cmocka_unit_test(products_are_not_fused_into_sums),
    };
    return run_on_each_device(tests);
}
