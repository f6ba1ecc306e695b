#include "formula/evaluate/overlap.h"

#include "runtime/runtime.h"

bool overlaps_itself(const weft_array *array) {
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        uint64_t step = array_step(array, axis), inside = weft_dtype_size(array->dtype);
        for (uint32_t other = 0; other < array->rank; other++)
            if (other != axis && array_step(array, other) <= step)
                inside += array_step(array, other) * (array->shape[other] - 1);
        if (array->shape[axis] > 1 && step < inside)
            return true;
    }
    return false;
}

/* The first element, in a buffer that is no view or else in the host's address space. */
struct address {
    const weft_buffer *buffer;
    uint64_t at;
};

static struct address address_of(const weft_array *array) {
    if (!array->buffer)
        return (struct address){NULL, (uintptr_t)array->data};
    struct address address = {.at = array->offset};
    address.buffer = buffer_root(array->buffer, &address.at);
    uint64_t start = buffer_address(address.buffer);
    return start ? (struct address){NULL, start + address.at} : address;
}

static uint64_t common_step(const weft_array *array, uint64_t step) {
    for (uint32_t axis = 0; axis < array->rank; axis++)
        for (uint64_t other = array->shape[axis] > 1 ? array_step(array, axis) : 0; other;) {
            uint64_t rest = step % other;
            step = other;
            other = rest;
        }
    return step;
}

bool may_overlap(const weft_array *a, const weft_array *b) {
    struct address first = address_of(a), second = address_of(b);
    if (first.buffer != second.buffer)
        return false;
    struct byte_range own = array_extent(a), other = array_extent(b);
    if (!ranges_overlap(first.at + (uint64_t)own.start, (uint64_t)(own.end - own.start),
                        second.at + (uint64_t)other.start, (uint64_t)(other.end - other.start)))
        return false;
    /* The columns of a table take turns within one period. */
    uint64_t period = common_step(b, common_step(a, 0));
    uint64_t apart = period ? (second.at % period + period - first.at % period) % period : 0;
    return apart < weft_dtype_size(a->dtype) || period - apart < weft_dtype_size(b->dtype);
}

bool same_elements(const weft_array *a, const weft_array *b) {
    if (!array_same_shape(a, b) || weft_dtype_size(a->dtype) != weft_dtype_size(b->dtype))
        return false;
    for (uint32_t axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis])
            return false;
    struct address first = address_of(a), second = address_of(b);
    return first.buffer == second.buffer && first.at == second.at;
}
