/* Typed elementwise nodes as WGSL expressions, for a kernel that enables weft_precise.
 *
 *   dtype       in a register           in memory
 *   bool        bool                    8 bits of a u32
 *   i8, i16     i32, sign-extended      8 or 16 bits of a u32
 *   u8, u16     u32, zero-extended      8 or 16 bits of a u32
 *   f16         f32, rounded to f16     16 bits of a u32
 *   the rest    itself                  itself
 *
 * Narrow elements fill a word from its low bits up. One invocation must own each word that is
 * written. */
#ifndef WEFT_FORMULA_NODE_WGSL_H
#define WEFT_FORMULA_NODE_WGSL_H

#include "base/dtype.h"
#include "base/text.h"
#include "formula/dag.h"

/* The functions that the expressions call, to go anywhere at the module's top level. Their names
 * start with "op_". Start one as {.text.arena = arena}; the expressions live in that arena too. */
struct wgsl_helpers {
    struct text text;
    LIST(const char *) names;
};

const char *node_wgsl_register_type(weft_dtype dtype);
const char *node_wgsl_storage_type(weft_dtype dtype);

/* Operands are names of `let`s, variables or parameters, or accesses such as a.x and a[i]. A
 * constant needs a `let` too, so that WGSL's rules for constant expressions never apply. */

/* The value of a constant, cast or elementwise node. */
const char *node_wgsl(struct wgsl_helpers *helpers, const struct dag *dag, const struct node *node,
                      const char *const *operands);

/* An elementwise operation on operands of type `dtype`, such as a reduction's `combine`. */
const char *node_wgsl_operation(struct wgsl_helpers *helpers, unsigned op, weft_dtype dtype,
                                const char *const *operands);

/* The register value of the element with these bits. */
const char *node_wgsl_constant(struct arena *arena, weft_dtype dtype, uint64_t element);

/* Storage type -> register, from any expression. A narrow element is in the low bits, and those
 * above it are ignored. */
const char *node_wgsl_load(struct wgsl_helpers *helpers, weft_dtype dtype, const char *stored);

/* Register -> storage type. The bits above a narrow element are zero. */
const char *node_wgsl_store(struct wgsl_helpers *helpers, weft_dtype dtype, const char *value);

#endif
