/* Exact conversions between binary floats and decimal ones, in 128-bit arithmetic. */
#ifndef WEFT_BASE_DECIMAL_H
#define WEFT_BASE_DECIMAL_H

#include "base/common.h"

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int64_t exponent;
};

/* Of the decimals with the fewest digits that round to `value` in the float type `dtype`, the
 * nearest, with no trailing zeros. `value` is positive, finite and one of that type's. */
struct decimal decimal_shortest(double value, weft_dtype dtype);

/* The nearest double. Returns false in the rare cases that 128 bits cannot decide, and for results
 * that are not normal. */
bool decimal_to_double(struct decimal decimal, double *out_value);

#endif
