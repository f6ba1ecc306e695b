#include "base/number.h"

#include "base/decimal.h"
#include "base/dtype.h"
#include "base/numeral.h"
#include "base/word.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* C libraries return a static object for the C locale, so this neither allocates nor fails. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

double number_parse(const char *text, char **end) {
    /* The text may go on for very long after the number. */
    const size_t horizon = 64, lookahead = sizeof "e+";
    struct numeral numeral;
    if (numeral_scan(text, text + strnlen(text, horizon), '.', &numeral) &&
        (size_t)(numeral.end - text) < horizon - lookahead && (*numeral.end | 0x20) != 'x') {
        if (end)
            *end = (char *)numeral.end;
        return numeral_to_double(&numeral);
    }
    locale_t previous = enter_c_locale();
    double value = strtod(text, end);
    leave_c_locale(previous);
    return value;
}

float number_parse_float(const char *text, char **end) {
    locale_t previous = enter_c_locale();
    float value = strtof(text, end);
    leave_c_locale(previous);
    return value;
}

/* Splits into fours, then pairs, then digits, dividing all the parts with one multiplication. */
static inline uint64_t eight_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t upper = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = upper | (fours - 100 * upper) << 16;
    upper = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return upper | (pairs - 10 * upper) << 8;
}

static inline char *write_leading(char *to, uint64_t value) {
    uint64_t digits = eight_digits(value);
    unsigned zeros = word_first(digits | UINT64_C(1) << 56);
    word_store(to, digits >> 8 * zeros | EVERY_BYTE('0'));
    return to + 8 - zeros;
}

static inline char *write_following(char *to, uint64_t value) {
    word_store(to, eight_digits(value) | EVERY_BYTE('0'));
    return to + 8;
}

char *number_write_integer(char *to, uint64_t value) {
    const uint64_t part = 100000000;
    if (value < part)
        return write_leading(to, value);
    uint64_t upper = value / part;
    to = upper < part ? write_leading(to, upper)
                      : write_following(write_leading(to, upper / part), upper % part);
    return write_following(to, value % part);
}

/* The `count` digits start at to[1]. */
static char *place_point(char *to, int count, int whole_digits, char mark) {
    for (int i = 0; i < whole_digits; i++)
        to[i] = to[i + 1];
    to[whole_digits] = mark;
    return to + count + (count > whole_digits);
}

static char *write_exponent(char *to, int exponent) {
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    *to = '0';
    return write_leading(to + (abs(exponent) < 10), (uint64_t)abs(exponent));
}

static char *write_positive(char *to, double value, weft_dtype dtype, struct number_style style) {
    struct decimal decimal = value ? decimal_shortest(value, dtype) : (struct decimal){0};
    int count = (int)(number_write_integer(to + 1, decimal.digits) - (to + 1));
    int whole_digits = count + (int)decimal.exponent;
    int always_exact = dtype == WEFT_F64 ? 15 : dtype == WEFT_F32 ? 6 : 3;
    if (whole_digits < -3 || whole_digits > MAX(count, always_exact))
        return write_exponent(place_point(to, count, 1, style.mark), whole_digits - 1);
    if (whole_digits <= 0) {
        word_store(to, EVERY_BYTE('0'));
        to[1] = style.mark;
        return number_write_integer(to + 2 - whole_digits, decimal.digits);
    }
    for (; count < whole_digits + style.always_fraction; count++)
        to[1 + count] = '0';
    return place_point(to, count, whole_digits, style.mark);
}

char *number_write(char *to, double value, weft_dtype dtype, struct number_style style) {
    *to = '-';
    to += (signbit(value) != 0) & !isnan(value);
    if (isfinite(value))
        return write_positive(to, fabs(value), dtype, style);
    memcpy(to, isnan(value) ? "nan" : "inf", sizeof "nan");
    return to + 3;
}

struct number_text number_format(double value, weft_dtype dtype) {
    struct number_text text;
    double rounded = dtype == WEFT_F16   ? half_to_double(half_from_double(value))
                     : dtype == WEFT_F32 ? (float)value
                                         : value;
    *number_write(text.string, rounded, dtype, NUMBER_PLAIN) = '\0';
    return text;
}
