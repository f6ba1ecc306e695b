/* What all C-family targets write alike: names, literals, scalar arithmetic and control flow.
 *
 * Names are generated (v for values, l for locals, e for labels), so no text of the user's reaches
 * the next compiler. Each target's prelude defines i32, u32, i64, u64, f32, f64 and b32, a bool,
 * and f32_from_bits, f32_to_bits and the same for f64. */
#ifndef WEFT_EMIT_C_WRITER_H
#define WEFT_EMIT_C_WRITER_H

#include "base/text.h"
#include "compiler/ir/ir.h"

#define TYPE_BIT(dtype) (1u << (dtype))

enum {
    C_32_BIT_INTEGERS = TYPE_BIT(WEFT_I32) | TYPE_BIT(WEFT_U32),
    C_64_BIT_INTEGERS = TYPE_BIT(WEFT_I64) | TYPE_BIT(WEFT_U64),
    C_SIGNED = TYPE_BIT(WEFT_I32) | TYPE_BIT(WEFT_I64),
    C_INTEGERS = C_32_BIT_INTEGERS | C_64_BIT_INTEGERS,
    C_F32 = TYPE_BIT(WEFT_F32),
    C_F64 = TYPE_BIT(WEFT_F64),
    C_FLOATS = C_F32 | C_F64,
    C_BOOL = TYPE_BIT(WEFT_BOOL),
    C_ANY = C_INTEGERS | C_FLOATS | C_BOOL
};

enum c_arithmetic { C_ALWAYS, C_PRECISE, C_RELAXED };

/* How a target spells an operation whose first operand has one of `types`. In the text, $0 to $3
 * are the operands, $T is the result's type, $A the first operand's, $U the unsigned type of that
 * size, $N the operation's name, $f is "f" for an f32, and $S qualifies what $0 points to. */
struct c_spelling {
    uint8_t op;
    uint16_t types;
    const char *text;
    uint8_t when; /* a c_arithmetic */
};

/* The first row that fits is taken. */
struct c_spellings {
    const struct c_spelling *rows;
    size_t count;
};

#define C_SPELLINGS(rows)                                                                          \
    { rows, COUNT_OF(rows) }

/* After a target's own spellings come those that it shares with others, then those of plain C. */
struct c_dialect {
    struct c_spellings own, shared;
    const char *spaces[IR_SPACE_CONSTANT + 1]; /* the qualifier of each, if any, and a blank */
};

struct c_writer {
    struct text out;
    const struct ir_kernel *kernel;
    const struct c_dialect *dialect;
    unsigned depth;
    bool *is_target; /* for each opener: some exit leaves it */
};

void c_writer_init(struct c_writer *w, struct arena *arena, const struct ir_kernel *kernel,
                   const struct c_dialect *dialect);

/* One indented line. Lines that end in { or start with } change the depth. */
void c_line(struct c_writer *w, const char *format, ...) PRINTF_LIKE(2, 3);

const char *c_type(weft_dtype type);
const char *c_literal(struct c_writer *w, weft_dtype type, uint64_t bits);

/* A value's name, or a constant's literal. */
const char *c_value(struct c_writer *w, ir_value value);

/* The qualifier of the memory that a pointer leads into. */
const char *c_space(const struct c_writer *w, ir_value pointer);

/* The text of the row for `op` on `type` in this kernel, or NULL. */
const char *c_find_spelling(const struct c_writer *w, struct c_spellings spellings, unsigned op,
                            weft_dtype type);

/* The scalar expression of an instruction, or NULL if the target has no spelling for it. */
const char *c_expression(struct c_writer *w, const struct ir_inst *inst);

/* The text of a spelling, filled in for an instruction. */
const char *c_fill(struct c_writer *w, const char *text, const struct ir_inst *inst);

void c_control(struct c_writer *w, ir_value id);

#endif
