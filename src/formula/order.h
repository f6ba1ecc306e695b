/* The order in which a call's elements become rows, and what overlap does to it. */
#ifndef WEFT_FORMULA_ORDER_H
#define WEFT_FORMULA_ORDER_H

#include "formula/call.h"

/* The axes that have more than one element, outermost first. */
struct row_order {
    uint32_t rank;
    uint8_t axes[WEFT_MAX_RANK];
};

/* The order in which the array's elements lie in memory. */
struct row_order order_of(const weft_array *array);

/* Fills `view` with the same elements, arranged so that C order walks them in `order`. */
void order_view(const struct row_order *order, const weft_array *array, weft_array *view);

/* Whether two of the array's elements may share bytes. */
bool overlaps_itself(const weft_array *array);

/* Whether writing a row of the output may change another row of an input. */
bool output_disturbs_inputs(const struct call *call);

#endif
