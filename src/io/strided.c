/* Moving elements between any strides and a packed row. */
#include "base/error.h"
#include "io/array.h"

#include <string.h>

/* Elements at a constant distance. */
struct run {
    char *start;
    int64_t stride;
};

/* Inlined with a constant size, so that each element is one load and one store. */
static inline __attribute__((always_inline)) void
move_elements(struct run to, struct run from, int64_t count, size_t size, bool swap) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, from.start + i * from.stride, size);
        if (swap)
            bits = __builtin_bswap64(bits);
        memcpy(to.start + i * to.stride, (char *)&bits + (swap ? sizeof bits - size : 0), size);
    }
}

static inline __attribute__((always_inline)) void
move_sized(struct run to, struct run from, int64_t count, size_t size, bool swap) {
    if (size == 8)
        move_elements(to, from, count, 8, swap);
    else if (size == 4)
        move_elements(to, from, count, 4, swap);
    else if (size == 2)
        move_elements(to, from, count, 2, swap);
    else
        move_elements(to, from, count, 1, false);
}

static void move_run(struct run to, struct run from, int64_t count, size_t size, bool swap) {
    if (swap)
        move_sized(to, from, count, size, true);
    else if (to.stride != (int64_t)size || from.stride != (int64_t)size)
        move_sized(to, from, count, size, false);
    else
        memcpy(to.start, from.start, (size_t)count * size);
}

/* A place in an array, over axes that are innermost first and merged where their strides allow. */
struct cursor {
    struct axis {
        int64_t length, stride, index;
    } axes[WEFT_MAX_RANK];
    uint32_t rank;
    int64_t row; /* the offset of the innermost axis's first element */
};

static void cursor_start(struct cursor *cursor, const weft_array *array, int64_t first) {
    struct axis *last = cursor->axes;
    *last = (struct axis){.length = 1};
    for (uint32_t i = array->rank; i--;) {
        struct axis next = {(int64_t)array->shape[i], array->strides[i]};
        if (next.length == 1)
            continue;
        if (last->length == 1)
            *last = next;
        else if ((uint64_t)next.stride == (uint64_t)last->stride * (uint64_t)last->length)
            last->length *= next.length;
        else
            *++last = next;
    }
    cursor->rank = (uint32_t)(last - cursor->axes) + 1;
    cursor->row = 0;
    for (struct axis *axis = cursor->axes; axis <= last; first /= axis++->length) {
        axis->index = first % axis->length;
        if (axis != cursor->axes)
            cursor->row += axis->index * axis->stride;
    }
}

static void cursor_next_row(struct cursor *cursor) {
    cursor->axes[0].index = 0;
    for (struct axis *axis = cursor->axes + 1; axis < cursor->axes + cursor->rank; axis++) {
        if (++axis->index < axis->length) {
            cursor->row += axis->stride;
            return;
        }
        cursor->row -= (axis->length - 1) * axis->stride;
        axis->index = 0;
    }
}

enum direction { GATHER, SCATTER };

static void transfer(const weft_array *array, uint64_t first, uint64_t count, struct run packed,
                     enum direction direction) {
    if (!count)
        return;
    struct cursor cursor;
    cursor_start(&cursor, array, (int64_t)first);
    const struct axis *inner = &cursor.axes[0];
    char *data = (char *)array_host_data(array);
    for (int64_t left = (int64_t)count; left; cursor_next_row(&cursor)) {
        int64_t length = MIN(left, inner->length - inner->index);
        struct run strided = {data + (cursor.row + inner->index * inner->stride), inner->stride};
        move_run(direction == GATHER ? packed : strided, direction == GATHER ? strided : packed,
                 length, (size_t)packed.stride, array->flags & WEFT_ARRAY_SWAPPED);
        packed.start += length * packed.stride;
        left -= length;
    }
}

static struct run packed_run(const weft_array *array, const void *start) {
    return (struct run){(char *)start, (int64_t)weft_dtype_size(array->dtype)};
}

void array_gather(const weft_array *array, uint64_t first, uint64_t count, void *packed) {
    transfer(array, first, count, packed_run(array, packed), GATHER);
}

void array_scatter(const weft_array *array, uint64_t first, uint64_t count, const void *packed) {
    transfer(array, first, count, packed_run(array, packed), SCATTER);
}

weft_status weft_array_copy(const weft_array *to, const weft_array *from) {
    REQUIRE(to);
    REQUIRE(from);
    TRY(array_check_host(to));
    TRY(array_check_host(from));
    if (to->flags & WEFT_ARRAY_NUMBER)
        return FAIL(WEFT_ERROR_ARGUMENT, "cannot copy into a number");
    if (to->dtype != from->dtype || !array_same_shape(to, from))
        return FAIL(WEFT_ERROR_ARGUMENT, "cannot copy %s of shape %s into %s of shape %s",
                    weft_dtype_name(from->dtype), array_shape_text(from).string,
                    weft_dtype_name(to->dtype), array_shape_text(to).string);
    uint64_t count = weft_array_get_count(from);
    if (array_is_packed(to)) {
        array_gather(from, 0, count, to->data);
        return WEFT_OK;
    }
    uint64_t chunk[512];
    for (uint64_t first = 0; first < count; first += COUNT_OF(chunk)) {
        uint64_t length = MIN(count - first, COUNT_OF(chunk));
        array_gather(from, first, length, chunk);
        array_scatter(to, first, length, chunk);
    }
    return WEFT_OK;
}
