/* Holding the variables that a kernel left against others. */
#ifndef WEFT_CLI_COMPARE_H
#define WEFT_CLI_COMPARE_H

#include "arguments.h"
#include "variables.h"

#define COMPARE_OPTIONS (TAKES(EXPECT) | TAKES(COMPARE) | TAKES(RTOL) | TAKES(ATOL))

/* Floats agree if |got - wanted| <= absolute + relative * |wanted|, or both are NaN. */
struct tolerance {
    double relative, absolute;
};

struct tolerance read_tolerance(const struct arguments *arguments);

/* Says on standard error which element differs first, and how many do. The places are the same part
 * of two sets of variables, and `source` says where the second came from. */
bool places_differ(const struct place *got, const struct place *wanted, struct tolerance tolerance,
                   const char *source);

#endif
