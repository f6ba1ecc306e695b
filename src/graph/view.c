#include "graph/view.h"

#include <string.h>

uint64_t view_count(const struct view *view) {
    uint64_t count = 1;
    bool empty = false;
    for (uint64_t axis = 0; axis < view->rank; axis++) {
        empty |= !view->shape[axis];
        if (__builtin_mul_overflow(count, MAX(view->shape[axis], 1), &count) || count >> 48)
            return UINT64_MAX;
    }
    return empty ? 0 : count;
}

struct view view_packed(const struct view *view) {
    struct view packed = {view->rank};
    uint64_t stride = 1;
    for (uint64_t axis = view->rank; axis--; stride *= MAX(view->shape[axis], 1)) {
        packed.shape[axis] = view->shape[axis];
        packed.strides[axis] = (int64_t)stride;
    }
    return packed;
}

/* Adds an innermost axis. Fails if that needs one axis too many. */
static bool push_joined(struct view *view, uint64_t size, int64_t stride) {
    if (size == 1)
        return true;
    if (view->rank && view->strides[view->rank - 1] == stride * (int64_t)size)
        size *= view->shape[--view->rank];
    if (view->rank == MAX_AXES)
        return false;
    view_push(view, size, stride);
    return true;
}

struct view view_simplified(const struct view *view) {
    struct view simple = {.offset = view->offset};
    for (uint64_t axis = 0; axis < view->rank; axis++)
        push_joined(&simple, view->shape[axis], view->strides[axis]);
    return simple;
}

bool view_is_identity(const struct view *view) {
    struct view simple = view_simplified(view);
    return !simple.offset && (!simple.rank || (simple.rank == 1 && simple.strides[0] == 1));
}

bool view_same_shape(const struct view *a, const struct view *b) {
    return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof *a->shape);
}

/* Takes from a simplified view's axis `*axis` its outermost part, of `most` elements at most.
 * Returns that part's size, or 0 if the two do not divide. */
static uint64_t take_outer(struct view *view, uint64_t *axis, uint64_t most, int64_t *out_stride) {
    uint64_t size = view->shape[*axis], taken = MIN(size, most);
    if (!taken || size % taken || most % taken)
        return 0;
    view->shape[*axis] = size / taken;
    *out_stride = view->strides[*axis] * (int64_t)(size / taken);
    *axis += size == taken;
    return taken;
}

bool view_reshape(const struct view *view, const struct view *shape, struct view *out_view) {
    struct view rest = view_simplified(view), result = {.offset = view->offset};
    for (uint64_t axis = 0, from = 0; axis < shape->rank; axis++) {
        uint64_t size = shape->shape[axis];
        int64_t stride = 0;
        if (size != 1 && take_outer(&rest, &from, size, &stride) != size)
            return false;
        view_push(&result, size, stride);
    }
    *out_view = result;
    return true;
}

/* Each of the first's axes must move along one of the other's, and never past its ends. */
bool view_compose(const struct view *first, const struct view *then, struct view *out_view) {
    struct view inner = view_simplified(then), units = view_packed(&inner);
    struct view result = {.offset = then->offset};
    int64_t ends[MAX_AXES][2]; /* the lowest and highest place along each of inner's axes */
    for (uint64_t at = 0; at < inner.rank; at++) {
        ends[at][0] = ends[at][1] = first->offset / units.strides[at] % (int64_t)inner.shape[at];
        result.offset += ends[at][0] * inner.strides[at];
    }
    for (uint64_t axis = 0; axis < first->rank; axis++) {
        int64_t stride = first->shape[axis] > 1 ? first->strides[axis] : 0;
        uint64_t at = 0;
        while (at < inner.rank && stride % units.strides[at])
            at++;
        if (!stride || at == inner.rank) {
            view_push(&result, first->shape[axis], 0);
            continue;
        }
        int64_t step = stride / units.strides[at];
        ends[at][step > 0] += step * (int64_t)(first->shape[axis] - 1);
        if (ends[at][0] < 0 || ends[at][1] >= (int64_t)inner.shape[at])
            return false;
        view_push(&result, first->shape[axis], step * inner.strides[at]);
    }
    *out_view = result;
    return true;
}

weft_array view_to_array(const struct view *view, weft_dtype dtype) {
    int64_t size = (int64_t)weft_dtype_size(dtype);
    weft_array array = {dtype, .rank = (uint32_t)view->rank,
                        .offset = (uint64_t)(view->offset * size)};
    for (uint64_t axis = 0; axis < view->rank; axis++) {
        array.shape[axis] = view->shape[axis];
        array.strides[axis] = view->strides[axis] * size;
    }
    return array;
}

struct rows rows_of(const struct view *shape, uint32_t axes) {
    struct rows rows = {1, 1};
    for (uint64_t axis = 0; axis < shape->rank; axis++) {
        uint64_t size = shape->shape[axis], is_column = axes >> axis & 1;
        if (size == 1)
            continue;
        *(is_column ? &rows.width : &rows.count) *= size;
        if (rows.run_count && rows.columns >> (rows.run_count - 1) == is_column) {
            rows.runs[rows.run_count - 1] *= size;
        } else {
            rows.columns |= is_column << rows.run_count;
            rows.runs[rows.run_count++] = size;
        }
    }
    return rows;
}

struct rows rows_flat(uint64_t count, uint64_t width) {
    return rows_of(&(struct view){2, {count, width}}, 2);
}

bool rows_split(const struct rows *rows, const struct view *view, struct view *of_row,
                struct view *of_column) {
    struct view rest = view_simplified(view);
    *of_row = (struct view){.offset = view->offset};
    *of_column = (struct view){0};
    for (uint64_t run = 0, from = 0; run < rows->run_count; run++)
        for (uint64_t left = rows->runs[run]; left > 1;) {
            int64_t stride;
            uint64_t taken = take_outer(&rest, &from, left, &stride);
            if (!taken ||
                !push_joined(rows->columns >> run & 1 ? of_column : of_row, taken, stride))
                return false;
            left /= taken;
        }
    return true;
}
