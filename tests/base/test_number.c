/* Numbers to and from text, against the C library. $WEFT_TEST_NUMBERS sets how many are tried. */
#include "support/test.h"

#include "base/dtype.h"
#include "base/number.h"
#include "base/numeral.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t trials(void) {
    const char *chosen = getenv("WEFT_TEST_NUMBERS");
    return chosen ? strtoull(chosen, NULL, 10) : 30000;
}

static double random_double(uint64_t *seed) {
    uint64_t bits = test_random(seed) >> 1;
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : 1;
}

static double libc_read(const char *text, weft_dtype dtype) {
    return dtype == WEFT_F16   ? half_to_double(half_from_double(strtod(text, NULL)))
           : dtype == WEFT_F32 ? strtof(text, NULL)
                               : strtod(text, NULL);
}

static int significant_digits(const char *text) {
    int count = 0, kept = 1;
    for (; *text && *text != 'e'; text++)
        if ((*text >= '1' && *text <= '9') || (*text == '0' && count))
            kept = (count++, *text == '0' ? kept : count);
    return kept;
}

static void check_printing(double value, weft_dtype dtype) {
    struct number_text text = number_format(value, dtype);
    int digits = significant_digits(text.string);
    char nearest[48], shorter[48];
    snprintf(nearest, sizeof nearest, "%.*Le", digits - 1, (long double)value);
    snprintf(shorter, sizeof shorter, "%.*Le", MAX(digits - 2, 0), (long double)value);
    /* Just below a power of two, the nearest digits may belong to the neighbour. */
    if (libc_read(text.string, dtype) != value ||
        (digits > 1 && libc_read(shorter, dtype) == value) ||
        (libc_read(nearest, dtype) == value &&
         strtold(nearest, NULL) != strtold(text.string, NULL)))
        fail_msg("%a as %s prints as %s", value, weft_dtype_name(dtype), text.string);
}

static void floats_print_with_the_fewest_digits(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x7c00; bits++)
        check_printing(half_to_double(bits), WEFT_F16);
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_printing(power, WEFT_F64);
        check_printing(nextafter(power, 0), WEFT_F64);
        if (exponent >= -149 && exponent < 128)
            check_printing(power, WEFT_F32);
    }
    uint64_t seed = 1;
    for (uint64_t left = trials(); left--;) {
        double value = random_double(&seed);
        check_printing(value, WEFT_F64);
        check_printing((float)ldexp(frexp(value, &(int){0}), (int)(left % 277) - 149), WEFT_F32);
        check_printing((double)(test_random(&seed) >> left % 64) / pow(10, (int)(left % 23)),
                       WEFT_F64);
    }
}

static void the_layout_is_that_of_printf(void **state) {
    (void)state;
    static const double values[] = {0,    -0.0, 1,    -120,     0.5,     1.25e-3, 1e-4,
                                    1e-5, 1e14, 1e15, 1.5e-300, 1234.56, 1e23,    -INFINITY};
    char text[NUMBER_ROOM];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        snprintf(text, sizeof text, "%.15g", values[i]);
        assert_string_equal(number_format(values[i], WEFT_F64).string, text);
    }
    assert_string_equal(number_format(-DBL_MIN, WEFT_F64).string, "-2.2250738585072014e-308");
    assert_string_equal(number_format(-NAN, WEFT_F64).string, "nan");
    *number_write(text, -120, WEFT_F64, (struct number_style){',', true}) = '\0';
    assert_string_equal(text, "-120,0");
    uint64_t seed = 2;
    for (int shift = 0; shift < 6400; shift++) {
        uint64_t value = test_random(&seed) >> shift % 64;
        char expected[NUMBER_ROOM];
        snprintf(expected, sizeof expected, "%" PRIu64, value);
        *number_write_integer(text, value) = '\0';
        assert_string_equal(text, expected);
    }
}

static void check_reading(const char *text) {
    char *end, *expected_end;
    double expected = strtod(text, &expected_end), value = number_parse(text, &end);
    if (end != expected_end || value != expected || signbit(value) != signbit(expected))
        fail_msg("%s reads as %a, not %a", text, value, expected);
    struct numeral numeral;
    if (numeral_scan(text, text + strlen(text), '.', &numeral) && !*numeral.end &&
        numeral_to_double(&numeral) != expected)
        fail_msg("the numeral %s is not %a", text, expected);
}

static void edge_cases_read_as_in_libc(void **state) {
    (void)state;
    char cases[] =
        "0 -0 +.5 5. . - e5 1e 1e+ 1e+5x 1.5.5 0x1p3 -inf 1e23 9007199254740993 "
        "9007199254740993.0000000000000000000000001 1.7976931348623158e308 "
        "1.7976931348623159e308 1e309 2.2250738585072011e-308 4.9e-324 2.47e-324 1e-400 "
        "0e999999999999999999999 1e-999999999999999999999 18446744073709551616 1:2345678 "
        "0.000000000000000000000000000000000000000000000000000000000000000000000001e72";
    for (char *text = strtok(cases, " "); text; text = strtok(NULL, " "))
        check_reading(text);
}

static void random_digits_read_as_in_libc(void **state) {
    (void)state;
    uint64_t seed = 3;
    char text[1000];
    for (uint64_t left = trials(); left--;) {
        double value = random_double(&seed);
        check_reading(number_format(-value, WEFT_F64).string);
        snprintf(text, sizeof text, "%" PRIu64 ".%" PRIu64 "e%d", test_random(&seed) >> left % 64,
                 test_random(&seed) >> left % 61, (int)(left % 701) - 360);
        check_reading(text);
        /* On a point halfway between two doubles, or as near as these many digits come. */
        if (left % 2)
            value = ldexp(frexp(value, &(int){0}), (int)(left % 90));
        long double halfway = ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, "%.*Le", left % 64 ? 15 + (int)(left % 11) : 900, halfway);
        check_reading(text);
        strchr(text, 'e')[-1] = '1';
        check_reading(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_print_with_the_fewest_digits),
        cmocka_unit_test(the_layout_is_that_of_printf),
        cmocka_unit_test(edge_cases_read_as_in_libc),
        cmocka_unit_test(random_digits_read_as_in_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
