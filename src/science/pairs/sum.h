/* Adding up the kernels' sums on the host, with what each rounding loses. */
#ifndef WEFT_PAIRS_SUM_H
#define WEFT_PAIRS_SUM_H

#include <math.h>

struct sum {
    double total, lost;
};

static inline void sum_add(struct sum *sum, double value) {
    double total = sum->total + value, taken = total - sum->total;
    sum->lost += (sum->total - (total - taken)) + (value - taken);
    sum->total = total;
}

static inline double sum_value(struct sum sum) {
    return isfinite(sum.total) ? sum.total + sum.lost : sum.total;
}

#endif
