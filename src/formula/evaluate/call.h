/* One evaluation's operands, matched to the formula's names. */
#ifndef WEFT_EVALUATE_CALL_H
#define WEFT_EVALUATE_CALL_H

#include "formula/typed.h"
#include "io/array.h"

struct call {
    const struct expression *expression;
    const weft_operand *given_inputs, *outputs;
    size_t given_count;
    uint32_t output_count;

    /* For each of the expression's inputs; the array is NULL if none is given. */
    const char **names;
    const weft_array **inputs;
    struct input_type *types;
    weft_array *described; /* the latest valid description, or one with no dtype */
    uint32_t *requested;   /* for each output, its index among the expression's */
    /* Cleared when those or an input's description change, for whoever works from them to set. */
    bool is_known;
};

/* Takes a call that has its expression, and fails through the arena. */
void call_allocate(struct arena *arena, struct call *call);

/* Checks the names, and the inputs' descriptions. */
weft_status call_bind(struct call *call, const weft_operand *inputs, size_t input_count,
                      const weft_operand *outputs, size_t output_count);

/* Fails through the arena if the outputs need an input that is not given. */
void call_require_inputs(struct arena *arena, const struct call *call);

/* Each puts the operand's name before the last error's message, unless `status` is WEFT_OK, and
 * yields `status`. */
weft_status call_blame_input(const struct call *call, uint32_t index, weft_status status);
weft_status call_blame_output(const struct call *call, uint32_t index, weft_status status);

/* A description is all of an array but its address and its number. `known` is valid or has no
 * dtype. */
static inline bool description_equal(const weft_array *known, const weft_array *array) {
    bool equal = known->dtype && known->dtype == array->dtype && known->flags == array->flags &&
                 known->rank == array->rank && !known->buffer == !array->buffer;
    for (uint32_t axis = 0; equal && axis < known->rank; axis++)
        equal = known->shape[axis] == array->shape[axis] &&
                known->strides[axis] == array->strides[axis];
    return equal;
}

void description_copy(weft_array *to, const weft_array *from);

static inline const char *call_input_name(const struct call *call, uint64_t index) {
    return call->names[index];
}

#endif
