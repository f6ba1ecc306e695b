/* Math functions written in WGSL, for targets that lack them. bits.wgsl is the place to start. */
#ifndef WEFT_PRELUDE_PRELUDE_H
#define WEFT_PRELUDE_PRELUDE_H

#include "compiler/ir/ir.h"

/* The function precise_NAME for f32 or f64, in the form that wgsl_lower_function() gives, with no
 * private variables left in use. */
struct ir_kernel *prelude_function(struct arena *arena, const char *name, weft_dtype type);

#endif
