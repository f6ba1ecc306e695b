/* Checks of shapes and axes. */
#include "base/text.h"
#include "graph/build/build.h"
#include "io/array.h"

#include <inttypes.h>
#include <string.h>

const char *shape_words(struct build *b, const struct view *view) {
    weft_array array = {.rank = (uint32_t)view->rank};
    memcpy(array.shape, view->shape, sizeof view->shape);
    return arena_format(b->scratch, "%s", array_shape_text(&array).string);
}

void shape_push(struct build *b, struct view *view, uint64_t size, int64_t stride) {
    if (view->rank == MAX_AXES)
        build_fail(b, "a tensor would have more than %d axes", MAX_AXES);
    view_push(view, size, stride);
}

struct view shapes_meet(struct build *b, const struct view *x, const struct view *y) {
    struct view met = x->rank >= y->rank ? *x : *y;
    const struct view *shorter = x->rank >= y->rank ? y : x;
    for (uint64_t axis = 0; axis < shorter->rank; axis++) {
        uint64_t *size = &met.shape[met.rank - shorter->rank + axis], other = shorter->shape[axis];
        if (*size != other && *size != 1 && other != 1)
            build_fail(b, "the shapes %s and %s do not broadcast", shape_words(b, x),
                       shape_words(b, y));
        *size = other == 1 ? *size : other;
    }
    return met;
}

uint32_t axis_in(struct build *b, tensor_ref x, int64_t axis) {
    int64_t rank = (int64_t)x->view.rank;
    if (axis < -rank || axis >= rank)
        build_fail(b, "the shape %s has no axis %" PRId64, shape_words(b, &x->view), axis);
    return (uint32_t)(axis < 0 ? axis + rank : axis);
}

uint32_t option_axis(struct build *b, tensor_ref x, int32_t fallback) {
    if (b->options.axis_count > 1)
        build_fail(b, "it takes one axis, but is given %zu", b->options.axis_count);
    return axis_in(b, x, b->options.axis_count && b->options.axes ? b->options.axes[0] : fallback);
}

uint32_t option_axes(struct build *b, tensor_ref x, uint32_t fallback) {
    uint32_t axes = 0;
    for (size_t i = 0; i < b->options.axis_count; i++) {
        uint32_t axis = axis_in(b, x, b->options.axes ? b->options.axes[i] : (int64_t)i);
        if (axes >> axis & 1)
            build_fail(b, "axis %u of the shape %s is given twice", axis, shape_words(b, &x->view));
        axes |= 1u << axis;
    }
    return axes ? axes : fallback;
}
