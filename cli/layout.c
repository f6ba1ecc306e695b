#include "layout.h"

#include <stdio.h>

struct tail layout_tail(const weft_type *type) {
    struct part last = {type, 0};
    if (type->kind == WEFT_TYPE_STRUCT)
        last = layout_part(type, type->count - 1);
    bool open = last.type->kind == WEFT_TYPE_ARRAY && !last.type->count;
    return (struct tail){open ? last.type : NULL, last.offset};
}

bool layout_is_scalar(const weft_type *type) {
    return type->kind == WEFT_TYPE_SCALAR || type->kind == WEFT_TYPE_ATOMIC;
}

uint64_t layout_part_count(const weft_type *type, uint64_t length) {
    return type->count ? type->count : length;
}

struct part layout_part(const weft_type *type, uint64_t index) {
    if (type->kind == WEFT_TYPE_STRUCT)
        return (struct part){type->fields[index]->type, type->fields[index]->offset};
    return (struct part){type->element, index * type->stride};
}

uint64_t layout_size(const weft_type *type, uint64_t length) {
    struct tail tail = layout_tail(type);
    if (!tail.type)
        return type->size;
    bool overflows = length > (UINT64_MAX - tail.offset) / tail.type->stride;
    return overflows ? UINT64_MAX : tail.offset + length * tail.type->stride;
}

uint64_t layout_scalar_count(const weft_type *type, uint64_t length) {
    if (layout_is_scalar(type))
        return 1;
    if (type->kind != WEFT_TYPE_STRUCT)
        return layout_part_count(type, length) * layout_scalar_count(type->element, 0);
    uint64_t count = 0;
    for (uint64_t i = 0; i < type->count; i++)
        count += layout_scalar_count(type->fields[i]->type, length);
    return count;
}

bool layout_has_padding(const weft_type *type) {
    return layout_scalar_count(type, 1) * weft_dtype_size(type->dtype) != layout_size(type, 1);
}

void layout_visit(const weft_type *type, uint64_t length, char *bytes,
                  void (*visit)(void *context, weft_dtype dtype, char *scalar), void *context) {
    if (layout_is_scalar(type)) {
        visit(context, type->dtype, bytes);
        return;
    }
    for (uint64_t i = 0; i < layout_part_count(type, length); i++) {
        struct part part = layout_part(type, i);
        layout_visit(part.type, length, bytes + part.offset, visit, context);
    }
}

weft_array layout_natural_array(const weft_type *type, uint64_t length) {
    weft_array array = {.dtype = type->dtype};
    uint64_t shape[WEFT_MAX_RANK];
    uint32_t rank = 0;
    for (; !layout_is_scalar(type); type = type->element) {
        if (type->kind == WEFT_TYPE_STRUCT || rank == WEFT_MAX_RANK - 1) {
            shape[rank++] = layout_scalar_count(type, length);
            break;
        }
        shape[rank++] = layout_part_count(type, length);
    }
    require(weft_array_set_shape(&array, rank, shape));
    return array;
}

void layout_print(const weft_type *type, uint64_t length, const char *bytes) {
    if (layout_is_scalar(type)) {
        fputs(weft_element_format(type->dtype, bytes).string, stdout);
        return;
    }
    bool is_struct = type->kind == WEFT_TYPE_STRUCT;
    putchar(is_struct ? '{' : '[');
    for (uint64_t i = 0; i < layout_part_count(type, length) && !ferror(stdout); i++) {
        if (i)
            fputs(", ", stdout);
        if (is_struct)
            printf("%s: ", type->fields[i]->name);
        struct part part = layout_part(type, i);
        layout_print(part.type, length, bytes + part.offset);
    }
    putchar(is_struct ? '}' : ']');
}
