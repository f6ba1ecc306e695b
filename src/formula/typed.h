/* A formula for inputs of known types. It knows nothing of shapes.
 *
 * Every node reaches an output or a check. One without a dtype is a plain number, which only the
 * host works out (numbers.h). The others are:
 *
 *   OP_INPUT      an array, or a scalar if it does not vary. The payload is the input's index.
 *   OP_PARAMETER  its operand, a plain number, as an element of its dtype.
 *   OP_COUNT      max(n - ddof, 0) as an f32 or f64, where n elements of its operand go into each
 *                 result of its `reduction`. It needs only the operand's shape, and has rank 0.
 *   a reduction   OP_SUM, OP_PROD, OP_MIN, OP_MAX, OP_NANMIN, OP_NANMAX, OP_ANY or OP_ALL, whose
 *                 operand is already cast to the node's dtype, which is also the accumulator's; or
 *                 OP_ARGMIN or OP_ARGMAX, an i64, where the first NaN or else the first extreme
 *                 wins. Sums and products are of i64, u64, f32 or f64. Means, variances and the
 *                 other forms that skip NaN have been rewritten in terms of these.
 *   the rest      constants and elementwise operations, which broadcast (node_wgsl.h). */
#ifndef WEFT_FORMULA_TYPED_H
#define WEFT_FORMULA_TYPED_H

#include "formula/expression.h"
#include "formula/typing.h"

enum input_role {
    ROLE_DEFAULT, /* not given, so it is its constant; an input that has none must not be needed */
    ROLE_NUMBER,  /* takes the precision of what it meets */
    ROLE_SCALAR,  /* an array of rank 0 */
    ROLE_ARRAY
};

/* All that a kernel knows of an input. */
struct input_type {
    uint8_t role;
    uint8_t dtype; /* none for a default; a number's gives only its kind */
};

struct typed_request {
    const struct input_type *inputs; /* for each of the expression's */
    const uint32_t *outputs;         /* indices of the expression's outputs */
    uint32_t output_count;
    bool narrow; /* f32 stands in for f64 in every node, inputs too */
    /* An array for each input that is a number. Powers alone take a type from their values: see
     * numbers_keep_kinds(). */
    const weft_array *const *samples;
};

struct typed_output {
    uint32_t node;
    weft_dtype dtype; /* NumPy's, which is its node's unless that was narrowed */
};

struct typed_formula {
    struct dag dag;
    struct typed_output *outputs; /* as requested; several may share a node */
    uint32_t output_count;
    const struct value_check *checks;
    uint32_t check_count;
};

/* Fails through the arena, with the place of a term whose types NumPy refuses. */
struct typed_formula *typed_formula_create(struct arena *arena, const struct expression *expression,
                                           const struct typed_request *request);

#endif
