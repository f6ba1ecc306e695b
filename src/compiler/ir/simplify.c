#include "compiler/ir/simplify.h"

#include "compiler/ir/fold.h"

#include <math.h>

/* A copy, because building moves the instructions. */
static struct ir_inst inst_of(const struct ir_builder *b, ir_value value) {
    return *ir_at(b->kernel, value);
}

static uint32_t greatest_of(const struct ir_builder *b, ir_value value) {
    return b->known.items[value].greatest;
}

static uint32_t greatest_input(const struct ir_kernel *kernel, uint64_t input) {
    /* An unknown size, 0, wraps round to no bound. */
    if (input >= IR_LOCAL_ID && input < IR_LOCAL_ID + 3)
        return kernel->entry.workgroup_size[input - IR_LOCAL_ID] - 1;
    return input == IR_LOCAL_INDEX ? ir_workgroup_threads(kernel) - 1 : UINT32_MAX;
}

uint32_t ir_greatest(const struct ir_builder *b, const struct ir_inst *inst) {
    uint64_t x = greatest_of(b, inst->args[0]), y = greatest_of(b, inst->args[1]);
    bool y_is_constant = ir_at(b->kernel, inst->args[1])->op == IR_CONSTANT;
    switch (inst->op) {
    case IR_CONSTANT:
        return (uint32_t)inst->immediate;
    case IR_INPUT:
        return greatest_input(b->kernel, inst->immediate);
    case IR_ADD:
        return (uint32_t)MIN(x + y, UINT32_MAX);
    case IR_MUL:
        return (uint32_t)MIN(x * y, UINT32_MAX);
    case IR_DIV:
        return (uint32_t)(y_is_constant && y ? x / y : x);
    case IR_REM:
        return (uint32_t)MIN(x, y ? y - 1 : 0);
    case IR_AND:
    case IR_MIN:
        return (uint32_t)MIN(x, y);
    case IR_MAX:
        return (uint32_t)MAX(x, y);
    case IR_SHL:
        return y < 32 ? (uint32_t)MIN(x << y, UINT32_MAX) : UINT32_MAX;
    case IR_SHR:
        return (uint32_t)(y_is_constant ? x >> (y & 31) : x);
    case IR_SELECT:
        return (uint32_t)MAX(y, greatest_of(b, inst->args[2]));
    default:
        return UINT32_MAX;
    }
}

static ir_value fold(struct ir_builder *b, const struct ir_inst *inst) {
    uint64_t args[IR_MAX_ARGS] = {0};
    if (inst->op < IR_ADD || inst->op > IR_UNPACK_HALF)
        return 0;
    for (unsigned i = 0; i < ir_ops[inst->op].operands; i++)
        if (!ir_constant_bits(b, inst->args[i], &args[i]))
            return 0;
    uint64_t bits = ir_fold(inst->op, inst->type, ir_type_of(b, inst->args[0]), args);
    return ir_constant(b, inst->type, bits);
}

static bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

static ir_value simplify_division(struct ir_builder *b, const struct ir_inst *inst, uint64_t y) {
    ir_value x = inst->args[0];
    bool quotient = inst->op == IR_DIV;
    if (y <= 1)
        return quotient ? x : ir_constant(b, inst->type, 0);
    if (inst->type == WEFT_U32 && greatest_of(b, x) < y)
        return quotient ? ir_u32(b, 0) : x;
    if (dtype_is_signed(inst->type) || !is_power_of_two(y))
        return 0;
    uint64_t operand = quotient ? (uint64_t)__builtin_ctzll(y) : y - 1;
    return ir_binary(b, quotient ? IR_SHR : IR_AND, x, ir_constant(b, inst->type, operand));
}

/* An integer or bool operation whose second operand is the constant `y`. */
static ir_value simplify_with_constant(struct ir_builder *b, const struct ir_inst *inst,
                                       uint64_t y) {
    ir_value x = inst->args[0];
    weft_dtype type = ir_type_of(b, x);
    uint64_t ones = ir_bits_from_integer(type, -1), inner;
    struct ir_inst left = inst_of(b, x);
    switch (inst->op) {
    case IR_ADD:
        if (left.op == IR_ADD && ir_constant_bits(b, left.args[1], &inner))
            return ir_binary(b, IR_ADD, left.args[0], ir_constant(b, type, (inner + y) & ones));
        return y == 0 ? x : 0;
    case IR_SUB:
        return ir_binary(b, IR_ADD, x, ir_constant(b, type, -y & ones));
    case IR_MUL:
        return y == 0 ? inst->args[1] : y == 1 ? x : 0;
    case IR_DIV:
    case IR_REM:
        return simplify_division(b, inst, y);
    case IR_AND:
        if (y == ones || (type == WEFT_U32 && is_power_of_two(y + 1) && greatest_of(b, x) <= y))
            return x;
        return y == 0 ? inst->args[1] : 0;
    case IR_OR:
        return y == 0 ? x : y == ones ? inst->args[1] : 0;
    case IR_XOR:
    case IR_SHL:
    case IR_SHR:
        return y == 0 ? x : 0;
    case IR_LT:
        if (type == WEFT_U32 && (y == 0 || greatest_of(b, x) < y))
            return ir_bool(b, y != 0);
        return 0;
    default:
        return 0;
    }
}

static ir_value simplify_float(struct ir_builder *b, const struct ir_inst *inst, uint64_t bits) {
    if (inst->op != IR_MUL && inst->op != IR_DIV)
        return 0;
    double y = ir_bits_to_float(inst->type, bits);
    if (y == 1)
        return inst->args[0];
    /* Within these exponents even an f16 holds the reciprocal of a power of two. */
    int exponent;
    if (inst->op == IR_DIV && fabs(frexp(y, &exponent)) == 0.5 && exponent > -14 && exponent < 15)
        return ir_binary(b, IR_MUL, inst->args[0], ir_float(b, inst->type, 1 / y));
    return 0;
}

/* The operand of the `and` instruction that is not `known`, or 0. */
static ir_value other_conjunct(struct ir_inst inst, ir_value known) {
    if (inst.op != IR_AND)
        return 0;
    return inst.args[0] == known ? inst.args[1] : inst.args[1] == known ? inst.args[0] : 0;
}

/* Lane masks are made of these shapes. */
static ir_value simplify_and(struct ir_builder *b, ir_value x, ir_value y) {
    struct ir_inst right = inst_of(b, y);
    if (x == y || other_conjunct(right, x))
        return y;
    if (right.op != IR_NOT)
        return 0;
    if (right.args[0] == x)
        return ir_constant(b, right.type, 0);
    ir_value rest = other_conjunct(inst_of(b, right.args[0]), x);
    return rest ? ir_binary(b, IR_AND, x, ir_unary(b, IR_NOT, rest)) : 0;
}

static ir_value simplify_binary(struct ir_builder *b, struct ir_inst *inst) {
    uint64_t y;
    if (ir_is(inst, IR_COMMUTES) && !ir_constant_bits(b, inst->args[1], &y) &&
        (ir_constant_bits(b, inst->args[0], &y) || inst->args[0] > inst->args[1])) {
        ir_value first = inst->args[0];
        inst->args[0] = inst->args[1];
        inst->args[1] = first;
    }
    bool is_float = dtype_is_float(ir_type_of(b, inst->args[0]));
    /* One form for integer comparisons lets `i >= n` decide a later `i < n`. */
    if (inst->op == IR_LE && !is_float)
        return ir_unary(b, IR_NOT, ir_binary(b, IR_LT, inst->args[1], inst->args[0]));
    if (ir_constant_bits(b, inst->args[1], &y))
        return is_float ? simplify_float(b, inst, y) : simplify_with_constant(b, inst, y);
    return inst->op == IR_AND ? simplify_and(b, inst->args[0], inst->args[1]) : 0;
}

static ir_value simplify_select(struct ir_builder *b, const struct ir_inst *inst) {
    struct ir_inst condition = inst_of(b, inst->args[0]);
    if (condition.op == IR_CONSTANT)
        return inst->args[condition.immediate ? 1 : 2];
    if (inst->args[1] == inst->args[2])
        return inst->args[1];
    if (condition.op == IR_NOT)
        return ir_select(b, condition.args[0], inst->args[2], inst->args[1]);
    return 0;
}

static ir_value simplify_conversion(struct ir_builder *b, const struct ir_inst *inst) {
    ir_value x = inst->args[0];
    weft_dtype from = ir_type_of(b, x), to = inst->type;
    if (from == to)
        return x;
    if (to == WEFT_BOOL)
        return ir_binary(b, IR_NE, x, ir_constant(b, from, 0));
    if (from == WEFT_BOOL)
        return ir_select(b, x, ir_integer(b, to, 1), ir_constant(b, to, 0));
    if (dtype_is_integer(from) && dtype_is_integer(to) && dtype_bits(from) == dtype_bits(to))
        return ir_bitcast(b, to, x);
    return 0;
}

ir_value ir_simplify(struct ir_builder *b, struct ir_inst *inst) {
    ir_value folded = fold(b, inst);
    if (folded)
        return folded;
    struct ir_inst first = inst_of(b, inst->args[0]);
    switch (inst->op) {
    case IR_NEG:
    case IR_NOT:
        return first.op == inst->op ? first.args[0] : 0;
    case IR_SELECT:
        return simplify_select(b, inst);
    case IR_CONVERT:
        return simplify_conversion(b, inst);
    case IR_BITCAST:
        if (first.type == inst->type)
            return inst->args[0];
        if (first.op == IR_BITCAST && first.type != WEFT_F16 &&
            ir_type_of(b, first.args[0]) != WEFT_F16 && inst->type != WEFT_F16)
            return ir_bitcast(b, inst->type, first.args[0]);
        return 0;
    case IR_EXTRACT:
        return first.op == IR_VECTOR ? first.args[inst->immediate] : 0;
    case IR_ANY_LANE:
        return first.op == IR_CONSTANT ? inst->args[0] : 0;
    default:
        return ir_ops[inst->op].operands == 2 && ir_ops[inst->op].types ? simplify_binary(b, inst)
                                                                        : 0;
    }
}
