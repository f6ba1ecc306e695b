#include "formula/order.h"

static uint64_t step_of(const weft_array *array, uint32_t axis) {
    uint64_t stride = (uint64_t)array->strides[axis];
    return array->strides[axis] < 0 ? 0 - stride : stride;
}

struct row_order order_of(const weft_array *array) {
    struct row_order order = {0};
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 1)
            continue;
        uint32_t at = order.rank++;
        for (; at && step_of(array, order.axes[at - 1]) < step_of(array, axis); at--)
            order.axes[at] = order.axes[at - 1];
        order.axes[at] = (uint8_t)axis;
    }
    return order;
}

void order_view(const struct row_order *order, const weft_array *array, weft_array *view) {
    *view = *array;
    view->rank = order->rank;
    for (uint32_t i = 0; i < order->rank; i++) {
        view->shape[i] = array->shape[order->axes[i]];
        view->strides[i] = array->strides[order->axes[i]];
    }
}

bool overlaps_itself(const weft_array *array) {
    struct row_order order = order_of(array);
    uint64_t spanned = weft_dtype_size(array->dtype);
    for (uint32_t i = order.rank; i--;) {
        uint64_t step = step_of(array, order.axes[i]);
        if (step < spanned)
            return true;
        spanned += step * (array->shape[order.axes[i]] - 1);
    }
    return false;
}

/* In the array's buffer, or in the host's address space. */
static uint64_t address_of(const weft_array *array) {
    return array->buffer ? array->offset : (uintptr_t)array->data;
}

static bool extents_meet(const weft_array *a, const weft_array *b) {
    struct byte_range first = array_extent(a), second = array_extent(b);
    return a->buffer == b->buffer &&
           address_of(a) + (uint64_t)first.start < address_of(b) + (uint64_t)second.end &&
           address_of(b) + (uint64_t)second.start < address_of(a) + (uint64_t)first.end;
}

static bool same_elements(const weft_array *a, const weft_array *b) {
    for (uint32_t axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis])
            return false;
    return address_of(a) == address_of(b) && a->dtype == b->dtype;
}

bool output_disturbs_inputs(const struct call *call) {
    const weft_array *output = call->arrays[call_output_index(call)];
    LIST_FOR (index, &call->expression->inputs) {
        const weft_array *input = call->arrays[index];
        if (call_has_rows(call, index) && extents_meet(input, output) &&
            !same_elements(input, output))
            return true;
    }
    return false;
}
