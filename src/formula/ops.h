/* Every operator and function of the formula language. */
#ifndef WEFT_FORMULA_OPS_H
#define WEFT_FORMULA_OPS_H

#include "base/source.h"

enum op {
#define OP(NAME, ...) OP_##NAME,
#define LIBM_OP(NAME, ...) OP_##NAME,
#include "formula/ops.def"
#undef OP
#undef LIBM_OP
    OP_END
};

enum { MAX_OPERANDS = 3 };

/* The types that an operation works in, given the one in which its operands meet. */
enum type_rule {
    RULE_NONE,
    RULE_ANY,
    RULE_NUMBER,   /* bool becomes i8 */
    RULE_NOT_BOOL, /* bool is refused */
    RULE_BITS,     /* floats are refused */
    RULE_SHIFT,    /* floats are refused, and bool becomes i8 */
    RULE_INTEGER,  /* floats and bool are refused */
    RULE_QUOTIENT, /* all but floats become f64 */
    RULE_FLOAT,    /* each operand becomes the narrowest float that holds it */
    RULE_REDUCTION
};

/* The keyword arguments. */
enum op_option { OPTION_AXIS = 1, OPTION_KEEPDIMS = 2, OPTION_DDOF = 4, OPTION_DECIMALS = 8 };

struct op_info {
    const char *name;    /* of its function, or NULL */
    const char *aliases; /* its other names, with spaces between */
    uint8_t arity, rule, options;
    /* WGSL for floats, integers, unsigned integers where they differ, and bool. */
    const char *real, *integer, *natural, *truth;
    bool tests;  /* the result is a bool */
    bool exact;  /* the result of narrow operands needs no rounding or wrapping */
    bool costly; /* takes tens of instructions, where the others take a few */
    /* Of a reduction. */
    uint16_t combine;    /* the operation that joins two accumulators */
    bool needs_elements; /* it has no value for none */
};

extern const struct op_info op_table[OP_END];

static inline unsigned op_arity(unsigned op) {
    return op_table[op].arity;
}

static inline bool op_is_reduction(unsigned op) {
    return op_table[op].rule == RULE_REDUCTION;
}

/* The function of that name, or 0. */
unsigned op_find_function(const char *name);

/* The type that the function of that name casts to, or none. */
weft_dtype op_find_cast(const char *name);

/* The name of the function or cast nearest to a misspelt one, or NULL. */
const char *op_suggest(struct arena *arena, const char *name);

/* Whether `name` is a constant such as pi. */
bool op_find_constant(const char *name, double *out_value);

#endif
