#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

static ir_value guard_indices(struct ir_builder *b, ir_value pointer, ir_value guard) {
    for (struct ir_inst step = *ir_at(b->kernel, pointer); step.op != IR_ADDRESS;
         step = *ir_at(b->kernel, step.args[0]))
        if (step.op == IR_ELEMENT) {
            ir_value limit = ir_element_count(b, step.args[0]);
            guard = ir_binary(b, IR_AND, guard, ir_binary(b, IR_LT, step.args[1], limit));
        }
    return guard;
}

struct ir_kernel *pass_guard_bounds(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        ir_value *args = r.inst.args;
        if (ir_is(&r.inst, IR_ACCESS))
            args[IR_GUARD_ARG] = guard_indices(&r.b, args[IR_POINTER_ARG], args[IR_GUARD_ARG]);
        r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}
