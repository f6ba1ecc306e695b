/* Moving a host array's elements to and from the packed form that a kernel takes: in this machine's
 * byte order, and of `dtype`, which is the array's own, or f32 for f64. */
#ifndef WEFT_EVALUATE_STAGING_H
#define WEFT_EVALUATE_STAGING_H

#include "io/array.h"

/* Each moves `count` elements, from the one at `first` in C order. */
void stage_in(const weft_array *array, uint64_t first, uint64_t count, weft_dtype dtype, void *to);
void stage_out(const weft_array *array, uint64_t first, uint64_t count, weft_dtype dtype,
               const void *from);

/* Each moves all of them, to or from consecutive elements in a buffer. */
weft_status stage_upload(const weft_array *array, const weft_array *copy);
weft_status stage_download(const weft_array *array, const weft_array *copy);

#endif
