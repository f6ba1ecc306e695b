#include "base/number.h"

#include "base/dtype.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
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

static bool reads_back(const char *text, double value, weft_dtype dtype) {
    if (dtype == WEFT_F16)
        return half_from_double(strtod(text, NULL)) == half_from_double(value);
    return dtype == WEFT_F32 ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value;
}

/* Where the search for the fewest digits can start, since %g drops trailing zeros. */
static int digits_always_kept(double value, weft_dtype dtype) {
    double least_normal = dtype == WEFT_F64 ? 0x1p-1022 : dtype == WEFT_F32 ? 0x1p-126 : 0x1p-14;
    if (fabs(value) < least_normal)
        return 1;
    return dtype == WEFT_F64 ? 15 : dtype == WEFT_F32 ? 6 : 3;
}

struct number_text number_format(double value, weft_dtype dtype) {
    struct number_text text = {"nan"};
    if (isnan(value))
        return text;
    locale_t previous = enter_c_locale();
    for (int digits = digits_always_kept(value, dtype); digits <= 17; digits++) {
        snprintf(text.string, sizeof text.string, "%.*g", digits, value);
        if (reads_back(text.string, value, dtype))
            break;
    }
    leave_c_locale(previous);
    return text;
}
