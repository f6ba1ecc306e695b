#include "compiler/passes/passes.h"

struct liveness {
    struct arena *arena;
    bool *live;
    LIST(ir_value) pending;
    ir_value *region;     /* the opener round each instruction */
    ir_value *last_set;   /* of each local */
    ir_value *set_before; /* for each set, the previous of the same local */
};

static void mark(struct liveness *l, ir_value id) {
    if (id && !l->live[id]) {
        l->live[id] = true;
        LIST_PUSH(l->arena, &l->pending, id);
    }
}

static void mark_effects(struct liveness *l, const struct ir_kernel *kernel) {
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_SET) {
            l->set_before[id] = l->last_set[inst->immediate];
            l->last_set[inst->immediate] = id;
        } else if (ir_is(inst, IR_EFFECT) || inst->op == IR_EXIT || inst->op == IR_LOOP) {
            mark(l, id);
        }
    }
}

struct ir_kernel *pass_remove_dead(struct arena *arena, struct ir_kernel *kernel) {
    uint32_t count = kernel->insts.count;
    struct liveness l = {
        .arena = arena,
        .live = ARENA_ARRAY(arena, bool, count),
        .region = ir_regions(arena, kernel),
        .last_set = ARENA_ARRAY(arena, ir_value, kernel->locals.count),
        .set_before = ARENA_ARRAY(arena, ir_value, count),
    };
    mark_effects(&l, kernel);
    while (l.pending.count) {
        ir_value id = l.pending.items[--l.pending.count];
        const struct ir_inst *inst = ir_at(kernel, id);
        mark(&l, l.region[id]);
        for (unsigned i = 0; i < IR_MAX_ARGS; i++)
            mark(&l, inst->args[i]);
        if (inst->op == IR_GET)
            mark(&l, l.last_set[inst->immediate]);
        mark(&l, l.set_before[id]);
    }
    IR_FOR (id, kernel) {
        struct ir_inst *inst = ir_at(kernel, id);
        if (!l.live[inst->op == IR_ELSE || inst->op == IR_END ? inst->immediate : id])
            *inst = (struct ir_inst){IR_NONE};
    }
    return kernel;
}
