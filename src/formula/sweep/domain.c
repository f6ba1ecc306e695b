#include "formula/sweep/domain.h"

static bool continues(const struct domain *domain, const weft_array *arrays, uint32_t count,
                      uint32_t outer, uint32_t inner) {
    for (uint32_t i = 0; i < count; i++)
        if ((uint64_t)arrays[i].strides[outer] !=
            (uint64_t)arrays[i].strides[inner] * domain->extents[inner])
            return false;
    return true;
}

void domain_simplify(struct domain *domain, weft_array *arrays, uint32_t count) {
    uint32_t rank = 0, reduced = 0;
    for (uint32_t axis = 0; axis < domain->rank; axis++) {
        uint64_t extent = domain->extents[axis];
        bool is_reduced = has_axis(domain->reduced, axis);
        if (extent == 1)
            continue;
        if (rank && has_axis(reduced, rank - 1) == is_reduced &&
            continues(domain, arrays, count, rank - 1, axis))
            extent *= domain->extents[--rank];
        for (uint32_t i = 0; i < count; i++)
            arrays[i].strides[rank] = arrays[i].strides[axis];
        reduced |= (uint32_t)is_reduced << rank;
        domain->extents[rank++] = extent;
    }
    domain->rank = rank;
    domain->reduced = reduced;
}

static bool belongs_outside(const weft_array *arrays, uint32_t count, uint32_t axis,
                            uint32_t other) {
    int votes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t own = array_step(&arrays[i], axis), others = array_step(&arrays[i], other);
        if (own && others)
            votes += (own > others) - (own < others);
    }
    return votes > 0;
}

void domain_swap_with_previous(struct domain *domain, weft_array *arrays, uint32_t count,
                               uint32_t axis) {
    uint64_t extent = domain->extents[axis];
    domain->extents[axis] = domain->extents[axis - 1];
    domain->extents[axis - 1] = extent;
    if (has_axis(domain->reduced, axis) != has_axis(domain->reduced, axis - 1))
        domain->reduced ^= 3u << (axis - 1);
    for (uint32_t i = 0; i < count; i++) {
        int64_t stride = arrays[i].strides[axis];
        arrays[i].strides[axis] = arrays[i].strides[axis - 1];
        arrays[i].strides[axis - 1] = stride;
    }
}

void domain_arrange(struct domain *domain, weft_array *arrays, uint32_t count,
                    bool keeps_reduced_order) {
    domain_simplify(domain, arrays, count);
    if (domain->rank < 2)
        return;
    for (uint32_t next = 1; next < domain->rank; next++)
        for (uint32_t axis = next; axis && belongs_outside(arrays, count, axis, axis - 1); axis--) {
            if (keeps_reduced_order && (domain->reduced >> (axis - 1) & 3) == 3)
                break;
            domain_swap_with_previous(domain, arrays, count, axis);
        }
    domain_simplify(domain, arrays, count);
}

uint64_t domain_box(const struct domain *domain, uint32_t axes, uint64_t first, uint64_t most,
                    struct box *box) {
    uint64_t count = 1;
    bool whole_inside = true;
    for (uint32_t axis = domain->rank; axis--;) {
        uint64_t extent = domain->extents[axis];
        box->start[axis] = 0;
        box->extents[axis] = extent;
        if (!has_axis(axes, axis))
            continue;
        box->start[axis] = first % extent;
        first /= extent;
        box->extents[axis] = whole_inside ? MIN(extent - box->start[axis], most / count) : 1;
        count *= box->extents[axis];
        whole_inside &= box->extents[axis] == extent;
    }
    return count;
}

void array_in_box(weft_array *to, const weft_array *from, uint32_t rank, const struct box *box) {
    int64_t moved = 0;
    array_copy_place(to, from);
    for (uint32_t axis = 0; axis < rank; axis++) {
        to->strides[axis] = from->strides[axis];
        moved += from->strides[axis] * (int64_t)box->start[axis];
    }
    if (to->data)
        to->data = address_plus(to->data, (uint64_t)moved);
    else
        to->offset += (uint64_t)moved;
}

struct byte_range array_span(const weft_array *array, uint32_t rank, const uint64_t *extents) {
    struct byte_range span = {0, (int64_t)weft_dtype_size(array->dtype)};
    for (uint32_t axis = 0; axis < rank; axis++) {
        int64_t reach = array->strides[axis] * ((int64_t)extents[axis] - 1);
        *(reach < 0 ? &span.start : &span.end) += reach;
    }
    return span;
}

int64_t array_pack_axes(weft_array *array, const struct domain *domain, uint32_t axes,
                        int64_t stride) {
    for (uint32_t axis = domain->rank; axis--;)
        if (has_axis(axes, axis)) {
            array->strides[axis] = stride;
            stride *= (int64_t)domain->extents[axis];
        }
    return stride;
}

bool array_is_native(const weft_array *array, uint32_t rank) {
    uint64_t misfit = (uintptr_t)array->data | array->offset, size = weft_dtype_size(array->dtype);
    for (uint32_t axis = 0; axis < rank; axis++)
        misfit |= (uint64_t)array->strides[axis];
    return size == 1 || !(array->flags & WEFT_ARRAY_SWAPPED || misfit & (size - 1));
}
