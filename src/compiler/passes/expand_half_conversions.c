#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

enum {
    DROPPED_BITS = 13,
    BIAS_CHANGE = (127 - 15) << 23,
    HALF_SIGN = 0x8000,
    HALF_LEAST_NORMAL = 0x400,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    FLOAT_INFINITY = 0x7f800000,
    FLOAT_OF_LEAST_NORMAL = BIAS_CHANGE + (HALF_LEAST_NORMAL << DROPPED_BITS)
};

static ir_value with(struct ir_builder *b, enum ir_op op, ir_value x, uint32_t y) {
    return ir_binary(b, op, x, ir_u32(b, y));
}

static ir_value scaled(struct ir_builder *b, ir_value x, double factor) {
    return ir_binary(b, IR_MUL, x, ir_float(b, WEFT_F32, factor));
}

/* Adding just under half a unit, and the bit that would be odd, rounds ties to even. */
static ir_value pack_normal(struct ir_builder *b, ir_value magnitude) {
    ir_value odd = with(b, IR_AND, with(b, IR_SHR, magnitude, DROPPED_BITS), 1);
    ir_value raised = with(b, IR_SUB, magnitude, BIAS_CHANGE - ((1 << (DROPPED_BITS - 1)) - 1));
    ir_value rounded = with(b, IR_SHR, ir_binary(b, IR_ADD, raised, odd), DROPPED_BITS);
    return with(b, IR_MIN, rounded, HALF_INFINITY);
}

static ir_value pack_subnormal(struct ir_builder *b, ir_value magnitude) {
    ir_value small = ir_bitcast(b, WEFT_F32, with(b, IR_MIN, magnitude, FLOAT_OF_LEAST_NORMAL));
    return ir_convert(b, WEFT_U32, ir_unary(b, IR_RINT, scaled(b, small, 0x1p24)));
}

static ir_value pack(struct ir_builder *b, ir_value x) {
    ir_value bits = ir_bitcast(b, WEFT_U32, x), magnitude = with(b, IR_AND, bits, INT32_MAX);
    ir_value normal = pack_normal(b, magnitude), subnormal = pack_subnormal(b, magnitude);
    ir_value half =
        ir_select(b, with(b, IR_LT, magnitude, FLOAT_OF_LEAST_NORMAL), subnormal, normal);
    ir_value is_number = with(b, IR_LE, magnitude, FLOAT_INFINITY);
    half = ir_select(b, is_number, half, ir_u32(b, HALF_NAN));
    return ir_binary(b, IR_OR, half, with(b, IR_AND, with(b, IR_SHR, bits, 16), HALF_SIGN));
}

static ir_value unpack(struct ir_builder *b, ir_value half) {
    ir_value magnitude = with(b, IR_AND, half, HALF_SIGN - 1);
    ir_value moved = with(b, IR_SHL, magnitude, DROPPED_BITS);
    ir_value normal = with(b, IR_ADD, moved, BIAS_CHANGE);
    ir_value special = with(b, IR_OR, moved, FLOAT_INFINITY);
    ir_value subnormal =
        ir_bitcast(b, WEFT_U32, scaled(b, ir_convert(b, WEFT_F32, magnitude), 0x1p-24));
    ir_value bits = ir_select(b, with(b, IR_LT, magnitude, HALF_INFINITY), normal, special);
    bits = ir_select(b, with(b, IR_LT, magnitude, HALF_LEAST_NORMAL), subnormal, bits);
    ir_value sign = with(b, IR_SHL, with(b, IR_AND, half, HALF_SIGN), 16);
    return ir_bitcast(b, WEFT_F32, ir_binary(b, IR_OR, bits, sign));
}

struct ir_kernel *pass_expand_half_conversions(struct arena *arena,
                                               const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        if (r.inst.op == IR_PACK_HALF)
            r.map[r.id] = pack(&r.b, r.inst.args[0]);
        else if (r.inst.op == IR_UNPACK_HALF)
            r.map[r.id] = unpack(&r.b, r.inst.args[0]);
        else
            r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
