#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

/* A product with other uses stays whole, or `a * b - a * b` would not be zero. */
static ir_value fuse(struct ir_rewrite *r, const uint32_t *uses) {
    struct ir_builder *b = &r->b;
    const struct ir_inst *old = ir_at(r->old, r->id);
    for (unsigned side = 0; side < 2; side++) {
        struct ir_inst product = *ir_at(b->kernel, r->inst.args[side]);
        if (product.op != IR_MUL || uses[old->args[side]] != 1)
            continue;
        ir_value addend = r->inst.args[1 - side];
        if (old->op == IR_SUB && side == 0)
            addend = ir_unary(b, IR_NEG, addend);
        else if (old->op == IR_SUB)
            product.args[1] = ir_unary(b, IR_NEG, product.args[1]);
        return ir_fma(b, product.args[0], product.args[1], addend);
    }
    return ir_rewrite_copy(r);
}

struct ir_kernel *pass_fuse_multiply_add(struct arena *arena, const struct ir_kernel *kernel) {
    uint32_t *uses = ARENA_ARRAY(arena, uint32_t, kernel->insts.count);
    IR_FOR (id, kernel)
        for (unsigned i = 0; i < IR_MAX_ARGS; i++)
            uses[ir_at(kernel, id)->args[i]]++;
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        bool sums = (r.inst.op == IR_ADD || r.inst.op == IR_SUB) && dtype_is_float(r.inst.type);
        r.map[r.id] = sums ? fuse(&r, uses) : ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
