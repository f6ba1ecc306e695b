/* Copies a kernel through a builder, one instruction at a time. Most passes have this shape:
 *
 *     struct ir_rewrite r;
 *     for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);)
 *         r.map[r.id] = wanted(r.inst) ? replacement(&r.b, r.inst) : ir_rewrite_copy(&r);
 *     return r.b.kernel;
 *
 * The walk passes over constants, branches that are decided, blocks that nothing leaves early, and
 * code that cannot be reached. Variables and locals keep their numbers. */
#ifndef WEFT_IR_REWRITE_H
#define WEFT_IR_REWRITE_H

#include "compiler/ir/builder.h"

struct ir_rewrite {
    struct ir_builder b;
    const struct ir_kernel *old;
    ir_value id;         /* the current instruction, in the old kernel */
    struct ir_inst inst; /* a copy of it, whose operands are the new kernel's */
    ir_value *map;       /* from old values to new */
    const ir_value *arm_ends;
    bool *dissolved; /* of an old opener: its region is not copied as one */
};

void ir_rewrite_begin(struct ir_rewrite *r, struct arena *arena, const struct ir_kernel *old);
bool ir_rewrite_next(struct ir_rewrite *r);

/* Appends `r->inst`, which the pass may have changed. */
ir_value ir_rewrite_copy(struct ir_rewrite *r);

/* Gives the kernel one more binding, and returns its variable. Bindings come first among the
 * variables, so the others move up: call ir_rewrite_renumber() for each instruction. */
uint32_t ir_rewrite_add_binding(struct ir_rewrite *r, const weft_binding *binding);
void ir_rewrite_renumber(struct ir_rewrite *r);

/* The new kernel's value for an old one. */
ir_value ir_rewrite_value(struct ir_rewrite *r, ir_value old);

/* The first old instruction after `id` that does anything, or 0. */
ir_value ir_following(const struct ir_kernel *kernel, ir_value id);

#endif
