/* The builder's algebra. Every rule keeps the exact result, NaN payloads aside. */
#ifndef WEFT_IR_SIMPLIFY_H
#define WEFT_IR_SIMPLIFY_H

#include "compiler/ir/builder.h"

/* A value equal to the pure instruction `inst`, or 0. May put its operands in a canonical order. */
ir_value ir_simplify(struct ir_builder *b, struct ir_inst *inst);

/* An upper bound on a u32 instruction, from those of its operands. */
uint32_t ir_greatest(const struct ir_builder *b, const struct ir_inst *inst);

#endif
