#include "compiler/ir/fold.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

/* Dividing by one gives what WGSL asks for in both faulty cases. */
static ir_value safe_divisor(struct ir_builder *b, ir_value x, ir_value y) {
    weft_dtype type = ir_type_of(b, y);
    ir_value faulty = ir_binary(b, IR_EQ, y, ir_constant(b, type, 0));
    if (dtype_is_signed(type)) {
        uint64_t least = (uint64_t)1 << (dtype_bits(type) - 1);
        ir_value from_least = ir_binary(b, IR_EQ, x, ir_constant(b, type, least));
        ir_value negates = ir_binary(b, IR_EQ, y, ir_integer(b, type, -1));
        faulty = ir_binary(b, IR_OR, faulty, ir_binary(b, IR_AND, from_least, negates));
    }
    return ir_select(b, faulty, ir_constant(b, type, 1), y);
}

static ir_value clamp_for(struct ir_builder *b, weft_dtype to, ir_value x) {
    weft_dtype from = ir_type_of(b, x);
    double least, greatest;
    ir_conversion_range(from, to, &least, &greatest);
    /* A NaN would become `least`, which for an unsigned type is right. */
    if (least != 0) {
        ir_value is_number = ir_binary(b, IR_EQ, x, x);
        x = ir_select(b, is_number, x, ir_float(b, from, 0));
    }
    x = ir_binary(b, IR_MAX, x, ir_float(b, from, least));
    return ir_binary(b, IR_MIN, x, ir_float(b, from, greatest));
}

struct ir_kernel *pass_guard_arithmetic(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        struct ir_builder *b = &r.b;
        ir_value *args = r.inst.args;
        enum ir_op op = dtype_is_integer(r.inst.type) ? r.inst.op : IR_NONE;
        if (op == IR_DIV || op == IR_REM)
            args[1] = safe_divisor(b, args[0], args[1]);
        else if (op == IR_SHL || op == IR_SHR)
            args[1] = ir_binary(b, IR_AND, args[1],
                                ir_constant(b, r.inst.type, dtype_bits(r.inst.type) - 1));
        else if (op == IR_CONVERT && dtype_is_float(ir_type_of(b, args[0])))
            args[0] = clamp_for(b, r.inst.type, args[0]);
        r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
