#include "io/array.h"

#include "base/error.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static weft_array row_of(weft_dtype dtype, uint64_t count) {
    return (weft_array){
        .dtype = dtype, .rank = 1, .shape = {count}, .strides = {(int64_t)weft_dtype_size(dtype)}};
}

weft_array weft_array_on_host(weft_dtype dtype, const void *data, uint64_t count) {
    weft_array array = row_of(dtype, count);
    array.data = (void *)data;
    return array;
}

weft_array weft_array_on_device(weft_dtype dtype, weft_buffer *buffer, uint64_t count) {
    weft_array array = row_of(dtype, count);
    array.buffer = buffer;
    return array;
}

weft_array weft_array_number(double value) {
    return (weft_array){.dtype = WEFT_F64, .flags = WEFT_ARRAY_NUMBER, .number.real = value};
}

/* Sizes must fit as if each empty axis had one element, so that strides and counts always do. */
static weft_status check_shape(weft_dtype dtype, uint32_t rank, const uint64_t *shape) {
    int64_t size = (int64_t)weft_dtype_size(dtype);
    if (!size)
        return FAIL(WEFT_ERROR_ARGUMENT, "the array's dtype, %d, is no type", (int)dtype);
    if (rank > WEFT_MAX_RANK)
        return FAIL(WEFT_ERROR_ARGUMENT, "the array has %" PRIu32 " axes, but the limit is %d",
                    rank, WEFT_MAX_RANK);
    for (uint32_t axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(size, MAX(shape[axis], 1), &size))
            return FAIL(WEFT_ERROR_ARGUMENT, "the array's shape needs 2^63 bytes or more");
    return WEFT_OK;
}

weft_status weft_array_set_shape(weft_array *array, uint32_t rank, const uint64_t *shape) {
    REQUIRE(array);
    if (rank)
        REQUIRE(shape);
    TRY(check_shape(array->dtype, rank, shape));
    array->rank = rank;
    uint64_t stride = weft_dtype_size(array->dtype);
    for (uint32_t axis = rank; axis--;) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = (int64_t)stride;
        stride *= MAX(shape[axis], 1);
    }
    return WEFT_OK;
}

uint64_t weft_array_get_count(const weft_array *array) {
    if (!array || array->rank > WEFT_MAX_RANK)
        return UINT64_MAX;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        if (__builtin_mul_overflow(count, array->shape[axis], &count))
            return UINT64_MAX;
    return count;
}

static bool find_extent(const weft_array *array, struct byte_range *extent) {
    *extent = (struct byte_range){0};
    if (!weft_array_get_count(array))
        return true;
    extent->end = (int64_t)weft_dtype_size(array->dtype);
    int64_t reach;
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        int64_t *side = array->strides[axis] < 0 ? &extent->start : &extent->end;
        if (__builtin_mul_overflow(array->strides[axis], (int64_t)array->shape[axis] - 1, &reach) ||
            __builtin_add_overflow(*side, reach, side))
            return false;
    }
    return !__builtin_sub_overflow(extent->end, extent->start, &reach);
}

struct byte_range array_extent(const weft_array *array) {
    struct byte_range extent;
    find_extent(array, &extent);
    return extent;
}

static weft_status check_number(const weft_array *array) {
    if (array->rank || array->buffer || array->flags != WEFT_ARRAY_NUMBER ||
        (weft_dtype_size(array->dtype) != sizeof array->number && array->dtype != WEFT_BOOL))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a number must be f64, i64, u64 or bool, with no axes, buffer or other flag");
    return WEFT_OK;
}

weft_status array_check_description(const weft_array *array) {
    TRY(check_shape(array->dtype, array->rank, array->shape));
    if (array->flags & ~(uint32_t)(WEFT_ARRAY_SWAPPED | WEFT_ARRAY_NUMBER | WEFT_ARRAY_MAPPED))
        return FAIL(WEFT_ERROR_UNSUPPORTED, "the array has a flag that weft %s lacks",
                    weft_version());
    if (array->flags & WEFT_ARRAY_NUMBER)
        return check_number(array);
    struct byte_range extent;
    if (!find_extent(array, &extent))
        return FAIL(WEFT_ERROR_ARGUMENT, "the array's strides span 2^63 bytes or more");
    return WEFT_OK;
}

weft_status array_check_memory(const weft_array *array) {
    if (array->flags & WEFT_ARRAY_NUMBER || !weft_array_get_count(array))
        return WEFT_OK;
    if (!array->data == !array->buffer)
        return FAIL(WEFT_ERROR_ARGUMENT, "the array has %s",
                    array->data ? "both host memory and a buffer" : "no memory");
    if (array->data)
        return array->offset ? FAIL(WEFT_ERROR_ARGUMENT, "the array has an offset but no buffer")
                             : WEFT_OK;
    struct byte_range extent = array_extent(array);
    uint64_t size = weft_buffer_get_size(array->buffer);
    if (array->offset > size || (uint64_t)extent.end > size - array->offset ||
        (uint64_t)-extent.start > array->offset)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the array, %s of shape %s at offset %" PRIu64
                    ", does not fit its buffer of %" PRIu64 " bytes",
                    weft_dtype_name(array->dtype), array_shape_text(array).string, array->offset,
                    size);
    return WEFT_OK;
}

weft_status array_check_host(const weft_array *array) {
    TRY(array_check_description(array));
    if (array->buffer)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "the array is on a device: read it to the host first");
    return array_check_memory(array);
}

const void *array_host_data(const weft_array *array) {
    return array->flags & WEFT_ARRAY_NUMBER ? &array->number : array->data;
}

void array_add_first_axis(weft_array *array) {
    memmove(array->shape + 1, array->shape, array->rank * sizeof *array->shape);
    memmove(array->strides + 1, array->strides, array->rank * sizeof *array->strides);
    array->shape[0] = 1;
    array->rank++;
}

bool array_same_shape(const weft_array *a, const weft_array *b) {
    return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof *a->shape);
}

static bool is_consecutive(const weft_array *array) {
    uint64_t stride = weft_dtype_size(array->dtype);
    for (uint32_t axis = array->rank; axis--; stride *= array->shape[axis])
        if (array->shape[axis] > 1 && array->strides[axis] != (int64_t)stride)
            return false;
    return true;
}

bool array_is_packed(const weft_array *array) {
    return is_consecutive(array) && !(array->flags & WEFT_ARRAY_SWAPPED);
}

uint64_t array_walk_places(const weft_array *array) {
    uint64_t places = 1, least_step = UINT64_MAX;
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        uint64_t step = array_step(array, axis);
        if (array->shape[axis] < 2 || !step)
            continue;
        places = step < least_step ? 1 : places * array->shape[axis];
        least_step = MIN(least_step, step);
    }
    return places;
}

void array_drop_pages(const weft_array *array, uint64_t first, uint64_t count) {
    enum { MOST_PLACES = 1024 };
    if (!(array->flags & WEFT_ARRAY_MAPPED) || !array->data)
        return;
    uint64_t size = weft_dtype_size(array->dtype);
    struct byte_range extent = array_extent(array);
    if (is_consecutive(array))
        file_drop_behind(array->data, first * size, (first + count) * size);
    /* With more places, the walk's next steps would only fault the same pages in again. */
    else if (array_walk_places(array) <= MOST_PLACES ||
             first + count == weft_array_get_count(array))
        file_drop_pages((char *)array->data + extent.start, (size_t)(extent.end - extent.start));
}

struct shape_text array_shape_text(const weft_array *array) {
    struct shape_text text = {"("};
    size_t size = 1;
    for (uint32_t axis = 0; axis < array->rank; axis++)
        size += (size_t)snprintf(text.string + size, sizeof text.string - size, "%s%" PRIu64,
                                 axis ? ", " : "", array->shape[axis]);
    snprintf(text.string + size, sizeof text.string - size, array->rank == 1 ? ",)" : ")");
    return text;
}
