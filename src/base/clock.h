/* Time. */
#ifndef WEFT_BASE_CLOCK_H
#define WEFT_BASE_CLOCK_H

#include "base/common.h"

/* Since an arbitrary moment; never goes back. */
double clock_seconds(void);

/* For polling something for at most `seconds`, which may be 0 or INFINITY. The rest starts as 0. */
struct patience {
    double seconds;
    double start;
};

/* Call it after each poll that failed. It returns at once at first, and then sleeps for a small
 * share of the time so far. False once the time is up. */
bool patience_pause(struct patience *patience);

#endif
