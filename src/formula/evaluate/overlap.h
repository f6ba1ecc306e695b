/* Whether arrays share memory. Where that is hard to tell, the answer is that they may. */
#ifndef WEFT_EVALUATE_OVERLAP_H
#define WEFT_EVALUATE_OVERLAP_H

#include "io/array.h"

/* Whether two of the array's elements may share bytes. */
bool overlaps_itself(const weft_array *array);

bool may_overlap(const weft_array *a, const weft_array *b);

/* Whether each element of one lies exactly on the other's of the same index. */
bool same_elements(const weft_array *a, const weft_array *b);

#endif
