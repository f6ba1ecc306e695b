#include "base/clock.h"

#include <time.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool patience_pause(struct patience *patience) {
    const double spin = 200e-6, longest_nap = 1e-3, share = 1.0 / 8;
    if (!(patience->seconds > 0))
        return false;
    double now = clock_seconds();
    if (patience->start == 0)
        patience->start = now;
    double spent = now - patience->start, left = patience->seconds - spent;
    if (left <= 0)
        return false;
    if (spent > spin) {
        double nap = MIN(share * spent, longest_nap);
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * MIN(nap, left))}, NULL);
    }
    return true;
}
