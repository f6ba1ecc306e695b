/* The index space that a kernel sweeps, and boxes within it.
 *
 * An array over a domain is a weft_array with a stride for each of the domain's axes. Its own rank
 * and shape are not used. */
#ifndef WEFT_SWEEP_DOMAIN_H
#define WEFT_SWEEP_DOMAIN_H

#include "io/array.h"

struct domain {
    uint32_t rank;
    uint32_t reduced; /* a bit for each axis; the others are kept */
    uint64_t extents[WEFT_MAX_RANK];
};

struct box {
    uint64_t start[WEFT_MAX_RANK], extents[WEFT_MAX_RANK];
};

#define ALL_AXES UINT32_MAX

static inline bool has_axis(uint32_t axes, uint32_t axis) {
    return axes >> axis & 1;
}

/* The product of the extents of some axes. */
static inline uint64_t count_along(const uint64_t *extents, uint32_t rank, uint32_t axes) {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        count *= has_axis(axes, axis) ? extents[axis] : 1;
    return count;
}

static inline uint64_t domain_count(const struct domain *domain, uint32_t axes) {
    return count_along(domain->extents, domain->rank, axes);
}

static inline uint32_t domain_kept_rank(const struct domain *domain) {
    return domain->rank - (uint32_t)__builtin_popcount(domain->reduced);
}

/* Drops the axes of one element, and joins neighbours that every array steps through as one. */
void domain_simplify(struct domain *domain, weft_array *arrays, uint32_t count);

void domain_swap_with_previous(struct domain *domain, weft_array *arrays, uint32_t count,
                               uint32_t axis);

/* Simplifies, and sorts the axes into the order that most arrays have in memory, outermost first.
 */
void domain_arrange(struct domain *domain, weft_array *arrays, uint32_t count,
                    bool keeps_reduced_order);

/* The largest box that is whole along all but `axes`, and along those has up to `most` elements
 * that follow each other in C order, from the one at `first`. Returns how many it has. */
uint64_t domain_box(const struct domain *domain, uint32_t axes, uint64_t first, uint64_t most,
                    struct box *box);

/* Makes `to` the array over a box, as a domain of its own. It may be `from`. */
void array_in_box(weft_array *to, const weft_array *from, uint32_t rank, const struct box *box);

/* The bytes that the elements span over these extents, relative to the first one. */
struct byte_range array_span(const weft_array *array, uint32_t rank, const uint64_t *extents);

/* Makes the elements consecutive along some axes, `stride` bytes apart along the last of them.
 * Returns the stride that one more axis would have. */
int64_t array_pack_axes(weft_array *array, const struct domain *domain, uint32_t axes,
                        int64_t stride);

/* Whether each element's address is a multiple of its size, and its bytes in this machine's order.
 */
bool array_is_native(const weft_array *array, uint32_t rank);

/* An array's first element may be an address that no object has, if only a later box is used. */
static inline void *address_plus(const void *address, uint64_t bytes) {
    return (void *)((uintptr_t)address + bytes);
}

/* Copies all but the shape and the strides. */
static inline void array_copy_place(weft_array *to, const weft_array *from) {
    to->dtype = from->dtype;
    to->flags = from->flags;
    to->data = from->data;
    to->buffer = from->buffer;
    to->offset = from->offset;
}

#endif
