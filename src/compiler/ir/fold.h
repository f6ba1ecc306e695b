/* Scalar operations on constants. A constant is its bits, zero-extended to 64; a bool is 0 or 1. */
#ifndef WEFT_IR_FOLD_H
#define WEFT_IR_FOLD_H

#include "compiler/ir/ir.h"

double ir_bits_to_float(weft_dtype type, uint64_t bits);

/* Rounds to nearest; what is too large becomes infinite. */
uint64_t ir_bits_from_float(weft_dtype type, double value);

/* Extends by the type's own sign. */
int64_t ir_bits_to_integer(weft_dtype type, uint64_t bits);

/* Wraps. */
uint64_t ir_bits_from_integer(weft_dtype type, int64_t value);

/* Applies an operation from add to unpack_half in ops.def. `operand` is the type of the first
 * argument. */
uint64_t ir_fold(enum ir_op op, weft_dtype result, weft_dtype operand, const uint64_t *args);

/* The value that leaves the other operand of add, mul, min, max, and, or and xor as it is. */
uint64_t ir_identity(enum ir_op op, weft_dtype type);

/* The least and greatest integer of type `to` that the float type `from` holds exactly. */
void ir_conversion_range(weft_dtype from, weft_dtype to, double *least, double *greatest);

#endif
