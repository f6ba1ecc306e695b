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
    uint32_t *requested; /* for each output, its index among the expression's */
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

static inline const char *call_input_name(const struct call *call, uint64_t index) {
    return call->names[index];
}

#endif
