/* What entry points take and give, and the limits on them. */
#ifndef WEFT_WGSL_INTERFACE_H
#define WEFT_WGSL_INTERFACE_H

#include "compiler/ir/ir.h"
#include "compiler/wgsl/ast.h"

/* Inputs that lowering derives from those of the IR. */
enum { INPUT_GLOBAL_INDEX = IR_INPUT_COUNT, INPUT_GROUP_INDEX };

/* The invocations that agree on a built-in value. */
enum wgsl_agreement { AGREE_NONE, AGREE_SUBGROUP, AGREE_WORKGROUP };

struct wgsl_builtin_value {
    const char *name;
    uint8_t scalar, rows;    /* no rows: an array */
    uint8_t inputs, outputs; /* a bit for each stage */
    uint8_t feature;         /* that it needs, or 0 */
    uint8_t agreement;       /* in a compute shader */
    uint8_t input;           /* an ir_input, or one of the above */
};

const char *wgsl_stage_name(enum wgsl_stage stage);

/* What a checked @builtin among the attributes names, or NULL. */
const struct wgsl_builtin_value *wgsl_builtin_value(struct wgsl_attribute *attributes);

/* Refuses a workgroup that is past the job's limits. A size of 0 is not known yet. */
void wgsl_check_workgroup(struct wgsl_job *job, const struct wgsl_decl *entry,
                          const uint32_t size[3], uint64_t bytes);

/* An entry's workgroup size when no override is given; 0 where that leaves it without one. */
void wgsl_default_workgroup_size(struct wgsl_job *job, const struct wgsl_module *module,
                                 const struct wgsl_decl *entry, uint32_t size[3]);

#endif
