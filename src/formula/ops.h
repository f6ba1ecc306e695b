/* Every operator and function of the formula language. */
#ifndef WEFT_FORMULA_OPS_H
#define WEFT_FORMULA_OPS_H

#include "base/common.h"

/* The operations that code refers to by name. The other functions follow them in the table. */
enum op {
    OP_INPUT,    /* payload: the input's index */
    OP_CONSTANT, /* payload: the bits of a double */
    OP_CAST,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_POWER,
    OP_POWER_OF_SCALAR, /* the exponent is the same in every row */
    OP_NEGATE,
    OP_SQRT,
    OP_NAMED_COUNT
};

enum { MAX_OPERANDS = 2 };

struct op_info {
    const char *name;  /* of a function; NULL for the rest */
    const char *alias; /* NumPy's name, where that differs from C's */
    /* An expression, or else the body of a function of x and y. In both, $0 and $1 stand for the
     * operands and $T for the result's type. */
    const char *wgsl;
    const char *helper; /* that function's name */
    /* For plain numbers. Which of the two is set tells how many operands it takes. */
    double (*unary)(double);
    double (*binary)(double, double);
    bool costly; /* takes tens of instructions, where the others take a few */
};

extern const struct op_info op_table[];
extern const unsigned op_count;

static inline unsigned op_arity(unsigned op) {
    return op_table[op].binary ? 2 : op_table[op].unary ? 1 : 0;
}

static inline double op_apply(unsigned op, double first, double second) {
    const struct op_info *info = &op_table[op];
    return info->binary ? info->binary(first, second) : info->unary(first);
}

/* The function of that name, or 0. */
unsigned op_find_function(const char *name);

/* Whether `name` is a constant such as pi. */
bool op_find_constant(const char *name, double *out_value);

#endif
