/* Floating-point numbers to and from text, exactly and whatever the program's locale. */
#ifndef WEFT_BASE_NUMBER_H
#define WEFT_BASE_NUMBER_H

#include "base/common.h"

/* strtod and strtof in the C locale. */
double number_parse(const char *text, char **end);
float number_parse_float(const char *text, char **end);

/* The bytes that writing a number may change, which may be more than it takes. */
enum { NUMBER_ROOM = 32 };

struct number_style {
    char mark;            /* the decimal one */
    bool always_fraction; /* 2.0 and not 2 */
};

#define NUMBER_PLAIN ((struct number_style){'.', false})

/* Each returns the end of what it wrote, and adds no NUL. A float gets the digits of
 * number_format(), and must be a value of `dtype`. */
char *number_write(char *to, double value, weft_dtype dtype, struct number_style style);
char *number_write_integer(char *to, uint64_t value);

struct number_text {
    char string[NUMBER_ROOM];
};

/* The fewest digits that read back as `value` in the float type `dtype`, in the style of %g. */
struct number_text number_format(double value, weft_dtype dtype);

#endif
