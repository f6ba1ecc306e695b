/* A decimal number as it is written: a sign, digits around a mark, and an exponent. */
#ifndef WEFT_BASE_NUMERAL_H
#define WEFT_BASE_NUMERAL_H

#include "base/common.h"

struct numeral {
    const char *first, *end; /* from after the sign */
    size_t whole_digits, fraction_digits;
    uint64_t digits;  /* both parts as one number, modulo 2^64 */
    int64_t exponent; /* as written */
    char mark;        /* '.', ',' or 0 */
    bool negative, has_exponent;
};

/* Reads the longest numeral at `start` whose mark is '.' or `other_mark`. False if there is none.
 */
bool numeral_scan(const char *start, const char *end, char other_mark, struct numeral *numeral);

/* The nearest double, however many digits there are. */
double numeral_to_double(const struct numeral *numeral);

/* Its digits as one number, without sign, mark or exponent. False if that is 2^64 or more. */
bool numeral_to_integer(const struct numeral *numeral, uint64_t *out_magnitude);

#endif
