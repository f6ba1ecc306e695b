#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

static ir_value by_halves(struct ir_builder *b, enum ir_op op, ir_value value) {
    ir_value x = ir_convert(b, WEFT_U64, value), half = ir_constant(b, WEFT_U64, 32);
    ir_value high = ir_convert(b, WEFT_U32, ir_binary(b, IR_SHR, x, half));
    ir_value of_high = ir_unary(b, op, high), of_low = ir_unary(b, op, ir_convert(b, WEFT_U32, x));
    if (op == IR_REVERSE_BITS) {
        ir_value raised = ir_binary(b, IR_SHL, ir_convert(b, WEFT_U64, of_low), half);
        return ir_binary(b, IR_OR, raised, ir_convert(b, WEFT_U64, of_high));
    }
    ir_value sum = ir_binary(b, IR_ADD, of_high, of_low);
    if (op == IR_COUNT_ONES)
        return sum;
    return ir_select(b, ir_binary(b, IR_EQ, high, ir_u32(b, 0)), sum, of_high);
}

struct ir_kernel *pass_split_bit_counts(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        enum ir_op op = r.inst.op;
        bool counts = op == IR_LEADING_ZEROS || op == IR_COUNT_ONES || op == IR_REVERSE_BITS;
        r.map[r.id] = counts && dtype_bits(r.inst.type) == 64
                          ? ir_convert(&r.b, r.inst.type, by_halves(&r.b, op, r.inst.args[0]))
                          : ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
