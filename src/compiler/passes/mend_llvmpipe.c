#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

/* No grid is empty, which the driver cannot know. */
static ir_value hidden_true(struct ir_builder *b) {
    return ir_binary(b, IR_NE, ir_input(b, IR_GROUP_COUNT), ir_u32(b, 0));
}

static ir_value hidden_zero(struct ir_builder *b, weft_dtype type) {
    return ir_select(b, hidden_true(b), ir_float(b, type, 0), ir_float(b, type, 2));
}

/* Under a branch, the result goes through a variable, which the driver does mask. */
static void guard_result(struct ir_builder *b, struct ir_inst *inst) {
    uint64_t always;
    if (ir_constant_bits(b, inst->args[IR_GUARD_ARG], &always) && always)
        inst->args[IR_GUARD_ARG] = hidden_true(b);
}

static void hide_zeros(struct ir_builder *b, struct ir_inst *inst) {
    uint64_t bits;
    for (unsigned i = 0; i < ir_ops[inst->op].operands; i++)
        if (ir_constant_bits(b, inst->args[i], &bits) && !bits)
            inst->args[i] = hidden_zero(b, inst->type);
}

static void hide_constants(struct ir_builder *b, struct ir_inst *comparison) {
    ir_value never = ir_unary(b, IR_NOT, hidden_true(b));
    uint64_t bits;
    for (unsigned i = 0; i < 2; i++)
        if (ir_constant_bits(b, comparison->args[i], &bits))
            comparison->args[i] =
                ir_binary(b, IR_XOR, comparison->args[i], ir_convert(b, WEFT_I64, never));
}

static ir_value nearest_from_floor(struct ir_builder *b, ir_value x, ir_value below) {
    ir_value half = ir_float(b, WEFT_F64, 0.5), excess = ir_binary(b, IR_SUB, x, below);
    ir_value halved = ir_binary(b, IR_MUL, below, half);
    ir_value odd = ir_binary(b, IR_LT, ir_unary(b, IR_FLOOR, halved), halved);
    ir_value reaches_half = ir_binary(b, IR_LE, half, excess);
    ir_value up = ir_select(b, odd, reaches_half, ir_binary(b, IR_LT, half, excess));
    return ir_select(b, up, ir_binary(b, IR_ADD, below, ir_float(b, WEFT_F64, 1)), below);
}

static ir_value round_by_floor(struct ir_builder *b, enum ir_op op, ir_value x) {
    ir_value sign_bit = ir_constant(b, WEFT_U64, (uint64_t)1 << 63);
    ir_value sign = ir_binary(b, IR_AND, ir_bitcast(b, WEFT_U64, x), sign_bit);
    ir_value magnitude = ir_unary(b, IR_ABS, x), rounded = ir_unary(b, IR_FLOOR, magnitude);
    if (op == IR_RINT)
        rounded = nearest_from_floor(b, magnitude, rounded);
    return ir_bitcast(b, WEFT_F64, ir_binary(b, IR_OR, ir_bitcast(b, WEFT_U64, rounded), sign));
}

struct ir_kernel *pass_mend_llvmpipe(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    ir_value loops_end = 0;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        if (r.inst.op == IR_LOOP)
            loops_end = MAX(loops_end, (ir_value)r.inst.immediate);
        if (r.id < loops_end && (r.inst.op == IR_LOAD || r.inst.op == IR_ATOMIC))
            guard_result(&r.b, &r.inst);
        enum ir_op op = dtype_is_float(r.inst.type) ? r.inst.op : IR_NONE;
        if (kernel->precise && (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_FMA))
            hide_zeros(&r.b, &r.inst);
        if (ir_is(&r.inst, IR_COMPARES) && ir_type_of(&r.b, r.inst.args[0]) == WEFT_I64)
            hide_constants(&r.b, &r.inst);
        if (r.inst.type == WEFT_F64 && (op == IR_TRUNC || op == IR_RINT))
            r.map[r.id] = round_by_floor(&r.b, op, r.inst.args[0]);
        else
            r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
