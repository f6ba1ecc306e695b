/* Bytes, times and counts for people, whatever the program's locale. */
#ifndef WEFT_PLAN_UNITS_H
#define WEFT_PLAN_UNITS_H

#include "base/common.h"

struct quantity {
    char string[32];
};

struct quantity in_bytes(uint64_t bytes);   /* "1.5 MiB" */
struct quantity in_seconds(double seconds); /* "340 us" */
struct quantity in_digits(uint64_t count);  /* "65,536" */

#endif
