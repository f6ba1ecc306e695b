#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

struct local_state {
    ir_value next_set; /* the first old set that the walk has not met, or 0 */
    ir_value value;    /* what the local holds after `witness` */
    ir_value witness;  /* the new set or get that showed it */
    ir_value seen_at;  /* the old id of that */
    ir_value unread;   /* the latest new set, while no get has followed it */
};

struct forwarder {
    struct ir_rewrite r;
    struct local_state *locals;
    ir_value *set_after;  /* for each old set, the next of the same local */
    LIST(ir_value) loops; /* open, by old id */
    ir_value last_exit;   /* new id */
};

static void link_sets(struct forwarder *f, const struct ir_kernel *kernel) {
    for (ir_value id = kernel->insts.count; id-- > 1;) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_SET) {
            f->set_after[id] = f->locals[inst->immediate].next_set;
            f->locals[inst->immediate].next_set = id;
        }
    }
}

/* Whether a loop that began since the local was last seen will set it before going round. */
static bool set_by_back_edge(const struct forwarder *f, struct local_state *local) {
    while (local->next_set && local->next_set < f->r.id)
        local->next_set = f->set_after[local->next_set];
    LIST_FOR (i, &f->loops)
        if (f->loops.items[i] > local->seen_at)
            return local->next_set && local->next_set < f->r.arm_ends[f->loops.items[i]];
    return false;
}

static ir_value forward_get(struct forwarder *f, struct local_state *local) {
    if (local->witness && ir_is_visible(&f->r.b, local->witness) && !set_by_back_edge(f, local))
        return local->value;
    local->value = local->witness = ir_rewrite_copy(&f->r);
    local->seen_at = f->r.id;
    local->unread = 0;
    return local->value;
}

static void forward_set(struct forwarder *f, struct local_state *local) {
    struct ir_builder *b = &f->r.b;
    ir_value set = ir_rewrite_copy(&f->r);
    bool overwritten = local->unread > f->last_exit &&
                       b->known.items[local->unread].arm == b->known.items[set].arm;
    if (overwritten)
        *ir_at(b->kernel, local->unread) = (struct ir_inst){IR_NONE};
    local->value = f->r.inst.args[0];
    local->witness = local->unread = set;
    local->seen_at = f->r.id;
}

struct ir_kernel *pass_forward_locals(struct arena *arena, const struct ir_kernel *kernel) {
    struct forwarder f = {
        .locals = ARENA_ARRAY(arena, struct local_state, kernel->locals.count),
        .set_after = ARENA_ARRAY(arena, ir_value, kernel->insts.count),
    };
    link_sets(&f, kernel);
    struct ir_rewrite *r = &f.r;
    for (ir_rewrite_begin(r, arena, kernel); ir_rewrite_next(r);) {
        if (r->inst.op == IR_GET)
            r->map[r->id] = forward_get(&f, &f.locals[r->inst.immediate]);
        else if (r->inst.op == IR_SET)
            forward_set(&f, &f.locals[r->inst.immediate]);
        else
            r->map[r->id] = ir_rewrite_copy(r);

        if (r->inst.op == IR_LOOP)
            LIST_PUSH(arena, &f.loops, r->id);
        else if (r->inst.op == IR_END && f.loops.count && LIST_LAST(&f.loops) == r->inst.immediate)
            f.loops.count--;
        else if (r->inst.op == IR_EXIT)
            f.last_exit = r->b.kernel->insts.count - 1;
    }
    return r->b.kernel;
}
