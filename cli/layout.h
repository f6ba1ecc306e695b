/* Values of WGSL types in memory, and the same scalars packed without padding.
 *
 * `length` is always the number of elements in the runtime-sized array that a type is or ends with,
 * and means nothing for other types. */
#ifndef WEFT_CLI_LAYOUT_H
#define WEFT_CLI_LAYOUT_H

#include "report.h"

/* The runtime-sized array that a type is or ends with, and its offset; `type` is NULL if none. */
struct tail {
    const weft_type *type;
    uint64_t offset;
};

struct tail layout_tail(const weft_type *type);

/* A field, element, column or component. */
struct part {
    const weft_type *type;
    uint64_t offset;
};

bool layout_is_scalar(const weft_type *type);
uint64_t layout_part_count(const weft_type *type, uint64_t length);
struct part layout_part(const weft_type *type, uint64_t index);

uint64_t layout_size(const weft_type *type, uint64_t length);
uint64_t layout_scalar_count(const weft_type *type, uint64_t length);

/* For a type with one dtype: whether any bytes lie between or after its scalars. */
bool layout_has_padding(const weft_type *type);

/* Calls `visit` for each scalar of the value at `bytes`, in order. */
void layout_visit(const weft_type *type, uint64_t length, char *bytes,
                  void (*visit)(void *context, weft_dtype dtype, char *scalar), void *context);

/* For a type with one dtype: an array with an axis for each level of arrays, matrices and vectors,
 * and one for all the scalars of a struct. It has no memory. */
weft_array layout_natural_array(const weft_type *type, uint64_t length);

/* Prints a value as [1, 2] or {a: 1, b: 2}. */
void layout_print(const weft_type *type, uint64_t length, const char *bytes);

#endif
