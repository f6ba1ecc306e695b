/* One evaluation's operands, checked against the formula and each other. */
#ifndef WEFT_FORMULA_CALL_H
#define WEFT_FORMULA_CALL_H

#include "formula/program.h"
#include "io/array.h"

struct call {
    const struct expression *expression;
    /* For each input, NULL where it keeps its default, and then the output. */
    const weft_array **arrays;
    struct input_type *types; /* for each input */
    weft_dtype dtype;         /* of the result */
    const weft_array *shaped; /* an input with the result's shape, or NULL for rank 0 */
};

/* The call has its expression, and room in its arrays and types. */
weft_status call_bind_inputs(struct call *call, const weft_operand *inputs, size_t count);

/* Fails unless the list names the outputs that the formula has. */
weft_status call_check_output_names(const weft_operand *outputs, size_t count);

weft_status call_bind_output(struct call *call, const weft_array *output);

weft_status call_check_memory(const struct call *call);

/* The device that holds the operands' buffers, which must be `*device` if that is not NULL. It
 * stays NULL if there are none. */
weft_status call_find_device(const struct call *call, weft_device **device);

/* Puts the name of the operand at `index` before the last error's message, and yields `status`. */
weft_status call_blame(const struct call *call, uint32_t index, weft_status status);

static inline uint32_t call_output_index(const struct call *call) {
    return call->expression->inputs.count;
}

/* Whether the kernel reads or writes the operand at `index` row by row. */
static inline bool call_has_rows(const struct call *call, uint32_t index) {
    return index == call_output_index(call) || call->types[index].role == ROLE_ARRAY;
}

#endif
