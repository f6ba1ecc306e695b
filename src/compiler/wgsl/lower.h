/* From a checked module to the IR of one kernel, shared by the files that do it. */
#ifndef WEFT_WGSL_LOWER_H
#define WEFT_WGSL_LOWER_H

#include "compiler/wgsl/builtins.h"

/* One inlined call. */
struct wgsl_frame {
    const struct wgsl_value **locals; /* of a variable, a pointer to it */
    ir_value break_target, continue_target;
    ir_value return_target; /* 0 if the only `return` is the last statement */
    ir_value result_place;  /* where each `return` leaves its value, if there is a target */
    const struct wgsl_value *result;
};

struct wgsl_table {
    const struct wgsl_value *value;
    uint32_t variable;
};

struct wgsl_lowerer {
    struct wgsl_job *job;
    struct ir_builder b;
    /* By the index of a global: a pointer to a variable, or an override's value once it has one. */
    const struct wgsl_value **globals;
    struct wgsl_frame *frame;
    struct hash_index table_index;
    LIST(struct wgsl_table) tables;
    bool for_sanitizer;
};

static inline const struct wgsl_value *wgsl_pointer_value(struct wgsl_lowerer *l,
                                                          ir_value pointer) {
    return wgsl_scalar_value(l->job->arena, (struct wgsl_scalar){.bits = pointer});
}

/* Counts a step, and makes `span` the place of the instructions that follow. */
static inline void wgsl_step(struct wgsl_lowerer *l, struct span span) {
    wgsl_spend(l->job, span, 1);
    l->b.span = span;
}

/* lower_expression.c */

/* Reads a reference. */
const struct wgsl_value *wgsl_lower_value(struct wgsl_lowerer *l, const struct wgsl_expr *e);
ir_value wgsl_lower_scalar(struct wgsl_lowerer *l, const struct wgsl_expr *e);

/* Of a reference or a pointer. For a swizzle of several components, it leads to the vector. */
ir_value wgsl_lower_pointer(struct wgsl_lowerer *l, const struct wgsl_expr *e);
const struct wgsl_value *wgsl_lower_load(struct wgsl_lowerer *l, const struct wgsl_expr *reference,
                                         ir_value pointer);

/* A binary operation, given the value of its left operand. */
const struct wgsl_value *wgsl_lower_operation(struct wgsl_lowerer *l, const struct wgsl_expr *e,
                                              const struct wgsl_value *left);

/* lower_statement.c */

const struct wgsl_value *wgsl_inline(struct wgsl_lowerer *l, const struct wgsl_decl *function,
                                     const struct wgsl_value *const *arguments);

/* Declares and initializes a function or private variable, and gives a pointer to it. */
const struct wgsl_value *wgsl_lower_variable(struct wgsl_lowerer *l, const struct wgsl_decl *decl);

/* lower_memory.c */

/* A zeroed private variable. */
ir_value wgsl_temporary(struct wgsl_lowerer *l, const char *name, const struct wgsl_type *type);
ir_value wgsl_part_pointer(struct wgsl_lowerer *l, ir_value pointer, const struct wgsl_type *type,
                           uint32_t index);

const struct wgsl_value *wgsl_load(struct wgsl_lowerer *l, ir_value pointer,
                                   const struct wgsl_type *type);

/* The same, from memory that will not change while the value is in use. */
const struct wgsl_value *wgsl_view(struct wgsl_lowerer *l, ir_value pointer,
                                   const struct wgsl_type *type);
void wgsl_store(struct wgsl_lowerer *l, ir_value pointer, const struct wgsl_type *type,
                const struct wgsl_value *value);

/* As wgsl_part(), for any value. */
const struct wgsl_value *wgsl_lower_part(struct wgsl_lowerer *l, const struct wgsl_type *type,
                                         const struct wgsl_value *value, uint32_t index);

/* A pointer to memory that holds the value, which is not NULL. `name` is for a new variable. */
ir_value wgsl_spill(struct wgsl_lowerer *l, const char *name, const struct wgsl_type *type,
                    const struct wgsl_value *value);

/* print.c */

void wgsl_lower_print(struct wgsl_lowerer *l, const struct wgsl_expr *e);

/* overrides.c */

/* Gives a value to each override that the entry point uses. */
void wgsl_bind_overrides(struct wgsl_lowerer *l, const struct wgsl_module *module,
                         const struct wgsl_decl *entry, const weft_kernel_options *options);
const struct wgsl_value *wgsl_override_value(struct wgsl_lowerer *l, const struct wgsl_decl *decl);
uint32_t wgsl_workgroup_axis(struct wgsl_lowerer *l, const struct wgsl_decl *entry, unsigned axis);

#endif
