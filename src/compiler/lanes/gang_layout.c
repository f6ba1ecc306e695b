/* Chooses how a CPU lays a kernel's invocations over the lanes of its gangs. */
#include "compiler/lanes/gang_kernel.h"

static bool asks_for_workgroup(const struct ir_kernel *kernel) {
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        bool global = inst->immediate < IR_LOCAL_ID ||
                      (inst->immediate >= IR_GROUP_COUNT && inst->immediate < IR_LOCAL_INDEX);
        if (inst->op == IR_INPUT && !global)
            return true;
    }
    return false;
}

/* A loop that watches an atomic may be waiting for an earlier workgroup, which then must not be in
 * its own gang. */
static bool may_spin(const struct ir_kernel *kernel) {
    ir_value loop_end = 0;
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_LOOP)
            loop_end = MAX(loop_end, (ir_value)inst->immediate);
        for (unsigned i = 0; i < IR_MAX_ARGS; i++)
            if (id < loop_end && ir_at(kernel, inst->args[i])->op == IR_ATOMIC)
                return true;
    }
    return false;
}

struct gang_layout choose_gang_layout(const struct ir_kernel *cpu_kernel) {
    /* From this size on, uniform group ids are worth more than longer gangs. */
    enum { FILLS_A_GANG = 32 };
    struct gang_layout layout = {0};
    if (ir_space_size(cpu_kernel, IR_SPACE_WORKGROUP) || ir_has_op(cpu_kernel, IR_BARRIER) ||
        ir_has_trait(cpu_kernel, IR_SUBGROUP) || may_spin(cpu_kernel) ||
        (ir_workgroup_threads(cpu_kernel) >= FILLS_A_GANG && asks_for_workgroup(cpu_kernel)))
        return layout;
    layout.flat = true;
    const uint32_t *size = cpu_kernel->entry.workgroup_size;
    if (size[0] == 1 && size[1] * size[2] > 1)
        layout.axis = size[1] >= size[2] ? 1 : 2;
    return layout;
}
