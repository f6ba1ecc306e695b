/* What the parts of the WGSL emitter share.
 *
 * Values are named v and locals l, with a number. Every other generated name starts with an
 * underscore, so none is reserved in WGSL or in what a driver translates it to. */
#ifndef WEFT_EMIT_WGSL_WRITER_H
#define WEFT_EMIT_WGSL_WRITER_H

#include "base/hash.h"
#include "compiler/emit/c_writer.h"

/* A u32 that is zero, though no compiler can tell. */
#define WGSL_OPAQUE_ZERO "_zero"

struct wgsl_writer {
    struct arena *arena;
    const struct ir_kernel *kernel;
    struct c_writer body;     /* the entry point's statements, which WGSL nests as C does */
    struct text declarations; /* of the structs that have been needed so far */
    LIST(const weft_type *) structs;
    struct hash_index struct_numbers;
    bool has_f16, has_opaque_zero;
};

/* Types and constants: wgsl_types.c. */

const char *wgsl_value_type(struct wgsl_writer *w, weft_dtype type, unsigned width);

/* A type with the same layout, in which an atomic<f32> is an atomic<u32>. */
const char *wgsl_memory_type(struct wgsl_writer *w, const weft_type *type);

const char *wgsl_literal(struct wgsl_writer *w, weft_dtype type, uint64_t bits);

/* An expression of a type in memory, from its bytes. */
const char *wgsl_table(struct wgsl_writer *w, const weft_type *type, const void *bytes);

/* The float with these unsigned bits, as a value about which a compiler can assume nothing. */
const char *wgsl_opaque_float(struct wgsl_writer *w, weft_dtype type, const char *bits);

/* Arithmetic: wgsl_arithmetic.c. */

/* A value's name, or an expression for a constant or a vector. */
const char *wgsl_operand(struct wgsl_writer *w, ir_value value);

/* The expression of an operation from add to extract in ops.def, or of a subgroup operation. */
const char *wgsl_operation(struct wgsl_writer *w, const struct ir_inst *inst);

/* Memory: wgsl_access.c. */

/* With `prove_uniform`, a load that the source made with workgroupUniformLoad is one again. */
void wgsl_write_access(struct wgsl_writer *w, ir_value id, bool prove_uniform);

#endif
