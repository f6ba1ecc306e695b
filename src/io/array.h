/* Checking array descriptions, and moving host elements to and from a packed row. */
#ifndef WEFT_IO_ARRAY_H
#define WEFT_IO_ARRAY_H

#include "base/common.h"
#include "weft/array.h"

/* Fails unless the dtype, flags and shape are valid and the strides span less than 2^63 bytes. The
 * functions below take only arrays that have passed. */
weft_status array_check_description(const weft_array *array);

/* Fails unless the array has host memory, or lies inside its buffer. */
weft_status array_check_memory(const weft_array *array);

/* Both checks, for an array that must be in host memory. */
weft_status array_check_host(const weft_array *array);

/* The first element of a host array, or a number's value. */
const void *array_host_data(const weft_array *array);

/* The bytes that the elements span, relative to the first one. */
struct byte_range {
    int64_t start, end;
};

struct byte_range array_extent(const weft_array *array);

/* The bytes of its elements, were they consecutive. */
static inline uint64_t array_packed_size(const weft_array *array) {
    return weft_array_get_count(array) * weft_dtype_size(array->dtype);
}

/* The bytes between neighbours along an axis, in either direction. */
static inline uint64_t array_step(const weft_array *array, uint32_t axis) {
    uint64_t stride = (uint64_t)array->strides[axis];
    return array->strides[axis] < 0 ? 0 - stride : stride;
}

bool array_same_shape(const weft_array *a, const weft_array *b);

/* Puts an axis of one element before the others, which are fewer than WEFT_MAX_RANK. */
void array_add_first_axis(weft_array *array);

/* Whether the elements are consecutive in C order, and in this machine's byte order. */
bool array_is_packed(const weft_array *array);

/* As NumPy prints it: "()", "(3,)", "(2, 3)". */
struct shape_text {
    char string[WEFT_MAX_RANK * 22 + 4];
};

struct shape_text array_shape_text(const weft_array *array);

/* How many places in memory a walk in C order moves through side by side: 1 unless the array is
 * transposed. */
uint64_t array_walk_places(const weft_array *array);

/* For a walk through a host array in C order that has finished with `count` elements from `first`.
 * Does nothing unless the array is WEFT_ARRAY_MAPPED. */
void array_drop_pages(const weft_array *array, uint64_t first, uint64_t count);

/* Each moves `count` elements of a host array, from the one at `first` in C order. */
void array_gather(const weft_array *array, uint64_t first, uint64_t count, void *packed);
void array_scatter(const weft_array *array, uint64_t first, uint64_t count, const void *packed);

#endif
