/* The WGSL front end, as the rest of the compiler sees it. Both steps run under arena_run(). */
#ifndef WEFT_WGSL_WGSL_H
#define WEFT_WGSL_WGSL_H

#include "compiler/ir/ir.h"

struct wgsl_module;

/* Parses and validates. The result never changes again, so threads can share it. */
const struct wgsl_module *wgsl_check(struct arena *arena, const struct source *source, bool strict);

const weft_module_info *wgsl_reflect(const struct wgsl_module *module);

/* Makes the IR of one entry point, with its overrides given their values. It has no bounds checks
 * yet, and points into the module. For a sanitizer, it takes no short cut that would hide a fault
 * or show one that is not there. */
struct ir_kernel *wgsl_lower(struct arena *arena, const struct wgsl_module *module,
                             const weft_kernel_options *options, bool for_sanitizer);

/* Makes the IR of a function from scalars to a scalar that uses no module-scope variable. It loads
 * each parameter from the variable of that number, and at its end stores the result in the next. */
struct ir_kernel *wgsl_lower_function(struct arena *arena, const struct wgsl_module *module,
                                      const char *name);

#endif
