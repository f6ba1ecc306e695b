/* Shapes, and affine maps from a shape's elements to those of a consecutive array. */
#ifndef WEFT_GRAPH_VIEW_H
#define WEFT_GRAPH_VIEW_H

#include "base/common.h"
#include "weft/graph.h"

enum { MAX_AXES = WEFT_MAX_TENSOR_RANK };

/* All counts are of elements. Entries past the rank are zero. */
struct view {
    uint64_t rank;
    uint64_t shape[MAX_AXES];
    int64_t strides[MAX_AXES];
    int64_t offset;
};

static inline void view_push(struct view *view, uint64_t size, int64_t stride) {
    view->shape[view->rank] = size;
    view->strides[view->rank++] = stride;
}

/* UINT64_MAX if the sizes other than 0 multiply to more than any memory holds. */
uint64_t view_count(const struct view *view);

/* The same shape, with consecutive elements in C order. */
struct view view_packed(const struct view *view);

/* Without axes of one element, and with neighbours joined where they step as one. */
struct view view_simplified(const struct view *view);

/* Whether element i in C order maps to i. */
bool view_is_identity(const struct view *view);

bool view_same_shape(const struct view *a, const struct view *b);

/* The same map from another shape of as many elements, if strides can express that. */
bool view_reshape(const struct view *view, const struct view *shape, struct view *out_view);

/* The map that is `first` into the elements of `then`'s shape and then `then`, if strides can
 * express that. */
bool view_compose(const struct view *first, const struct view *then, struct view *out_view);

/* As an array with no memory. */
weft_array view_to_array(const struct view *view, weft_dtype dtype);

/* The elements of a shape as rows and columns: a reduction keeps the rows. Each run is neighbouring
 * axes of one kind, outermost first, so equal tables compare as bytes. */
struct rows {
    uint64_t count, width;
    uint64_t run_count;
    uint64_t runs[MAX_AXES];
    uint64_t columns; /* a bit for each run */
};

/* `axes` has a bit for each axis that counts among the columns. */
struct rows rows_of(const struct view *shape, uint32_t axes);

/* Rows of `width` consecutive elements. */
struct rows rows_flat(uint64_t count, uint64_t width);

/* Splits a view of the rows' elements into a map of the row plus one of the column, if it can. */
bool rows_split(const struct rows *rows, const struct view *view, struct view *of_row,
                struct view *of_column);

#endif
