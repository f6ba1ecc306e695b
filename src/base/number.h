/* Floating-point numbers to and from text, exactly and whatever the program's locale. */
#ifndef WEFT_BASE_NUMBER_H
#define WEFT_BASE_NUMBER_H

#include "base/common.h"

/* strtod and strtof in the C locale. */
double number_parse(const char *text, char **end);
float number_parse_float(const char *text, char **end);

struct number_text {
    char string[32];
};

/* The fewest digits that read back as `value` in the float type `dtype`, in the style of %g. */
struct number_text number_format(double value, weft_dtype dtype);

#endif
