/* Turns a kernel for one invocation into a kernel for a gang of them, in the same IR.
 *
 * Afterwards every branch is uniform across the gang, and some lane is active wherever code runs.
 * Which lanes are active is an ordinary bool, the mask: it joins the guard of each access, selects
 * what a set keeps, and is the third operand of each subgroup operation.
 *
 * A value that grows by a constant from lane to lane is kept as that of the first lane. A load or
 * store through such an offset gets the stride in bytes as its immediate, and a range check on such
 * an index becomes lanes_below. So `x[id]` costs one scalar test and one vector load. */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/divergence.h"
#include "compiler/passes/passes.h"

/* An open region of the old kernel. */
struct frame {
    ir_value opener;
    ir_value outer_mask;
    ir_value skip;   /* the new block or loop to leave once no lane is active */
    uint32_t inside; /* of a block or loop that lanes leave apart: the local of those still in it */
    bool is_target;  /* a block or loop, and no if */
    bool lost_lanes; /* some have left it for a place further out */
};

struct vectorizer {
    struct ir_rewrite r;
    struct divergence divergence;
    bool *left_apart; /* for each old block and loop: a divergent exit leaves it */
    LIST(struct frame) frames;
    ir_value mask;
};

static void find_left_apart(struct vectorizer *v, const struct ir_kernel *kernel) {
    const ir_value *regions = ir_regions(v->r.b.arena, kernel);
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_EXIT && v->divergence.divergent[id])
            for (ir_value left = regions[id]; left >= inst->immediate; left = regions[left])
                v->left_apart[left] = true;
    }
}

static ir_value both(struct vectorizer *v, ir_value x, ir_value y) {
    return ir_binary(&v->r.b, IR_AND, x, y);
}

static ir_value without(struct vectorizer *v, ir_value x, ir_value y) {
    return both(v, x, ir_unary(&v->r.b, IR_NOT, y));
}

/* An old value with each lane's own. */
static ir_value spread(struct vectorizer *v, ir_value old) {
    struct ir_builder *b = &v->r.b;
    ir_value first = ir_rewrite_value(&v->r, old);
    struct shape shape = v->divergence.values[old];
    if (shape.varying || !shape.stride)
        return first;
    ir_value lane = ir_input(b, IR_GANG_LANE);
    ir_value step = ir_binary(b, IR_MUL, lane, ir_u32(b, shape.stride));
    return ir_binary(b, IR_ADD, first, ir_bitcast(b, ir_type_of(b, first), step));
}

static void open_masked_arm(struct vectorizer *v, struct frame *frame, ir_value mask) {
    v->mask = mask;
    ir_if(&v->r.b, ir_unary(&v->r.b, IR_ANY_LANE, mask));
    frame->skip = ir_block(&v->r.b);
}

static void close_masked_arm(struct vectorizer *v) {
    ir_end(&v->r.b);
    ir_end(&v->r.b);
}

/* Takes `lanes` out of every region up to the old `target`. */
static void leave(struct vectorizer *v, ir_value lanes, ir_value target) {
    struct ir_builder *b = &v->r.b;
    for (uint32_t i = v->frames.count; i-- > 0 && v->frames.items[i].opener >= target;) {
        struct frame *frame = &v->frames.items[i];
        frame->lost_lanes |= frame->opener != target;
        if (frame->is_target)
            ir_set(b, frame->inside, without(v, ir_get(b, frame->inside), lanes));
    }
}

/* After some lanes have left: drops them from the mask, and moves on if they were the last. */
static void drop_leavers(struct vectorizer *v) {
    struct ir_builder *b = &v->r.b;
    const struct frame *innermost = &LIST_LAST(&v->frames), *target = innermost;
    while (!target->is_target)
        target--;
    ir_value inside = ir_get(b, target->inside);
    v->mask = innermost->skip == target->skip ? inside : both(v, v->mask, inside);

    const struct ir_inst *region = ir_at(v->r.old, innermost->opener);
    if (region->op == IR_LOOP || ir_following(v->r.old, v->r.id) != region->immediate)
        ir_exit_if(b, ir_unary(b, IR_NOT, ir_unary(b, IR_ANY_LANE, v->mask)), innermost->skip);
}

/* `if (varying) { exit }` needs no branch of its own. */
static bool take_guarded_exit(struct vectorizer *v) {
    struct ir_rewrite *r = &v->r;
    ir_value exit = ir_following(r->old, r->id), end = (ir_value)r->inst.immediate;
    if (ir_at(r->old, exit)->op != IR_EXIT || ir_following(r->old, exit) != end)
        return false;
    leave(v, both(v, v->mask, r->inst.args[0]), (ir_value)ir_at(r->old, exit)->immediate);
    r->id = end;
    drop_leavers(v);
    return true;
}

static void open_region(struct vectorizer *v) {
    struct ir_rewrite *r = &v->r;
    struct ir_builder *b = &r->b;
    struct frame frame = {r->id, v->mask, .is_target = r->inst.op != IR_IF};
    if (frame.is_target) {
        if (v->left_apart[r->id]) {
            frame.inside = ir_add_local(b, WEFT_BOOL);
            ir_set(b, frame.inside, v->mask);
        }
        r->map[r->id] = frame.skip = ir_rewrite_copy(r);
        if (v->left_apart[r->id])
            v->mask = ir_get(b, frame.inside);
    } else if (!v->divergence.divergent[r->id]) {
        frame.skip = v->frames.count ? LIST_LAST(&v->frames).skip : 0;
        ir_rewrite_copy(r);
    } else if (take_guarded_exit(v)) {
        return;
    } else {
        open_masked_arm(v, &frame, both(v, v->mask, r->inst.args[0]));
    }
    LIST_PUSH(b->arena, &v->frames, frame);
}

static void close_arm(struct vectorizer *v) {
    struct ir_rewrite *r = &v->r;
    struct frame *frame = &LIST_LAST(&v->frames);
    bool masked = !frame->is_target && v->divergence.divergent[frame->opener];
    v->mask = frame->outer_mask;
    if (masked)
        close_masked_arm(v);
    else
        ir_rewrite_copy(r);

    if (r->inst.op == IR_END) {
        v->frames.count--;
        if (frame->lost_lanes)
            drop_leavers(v);
    } else if (masked) {
        ir_value condition = r->map[ir_at(r->old, frame->opener)->args[0]];
        open_masked_arm(v, frame, without(v, frame->outer_mask, condition));
    }
}

static void vectorize_control(struct vectorizer *v) {
    struct ir_rewrite *r = &v->r;
    if (ir_is(&r->inst, IR_OPENS)) {
        open_region(v);
    } else if (r->inst.op != IR_EXIT) {
        close_arm(v);
    } else if (v->divergence.divergent[r->id]) {
        leave(v, v->mask, (ir_value)r->inst.immediate);
        ir_exit(&r->b, LIST_LAST(&v->frames).skip);
    } else {
        ir_rewrite_copy(r);
    }
}

static void spread_operands(struct vectorizer *v, unsigned first) {
    for (unsigned i = first; i < IR_MAX_ARGS; i++)
        v->r.inst.args[i] = spread(v, ir_at(v->r.old, v->r.id)->args[i]);
}

static ir_value vectorize_access(struct vectorizer *v, const struct ir_inst *old) {
    struct ir_inst *inst = &v->r.inst;
    struct ir_inst pointer = *ir_at(v->r.old, old->args[IR_POINTER_ARG]);
    struct shape offset = v->divergence.values[pointer.args[0]];
    if (inst->op != IR_ATOMIC && !offset.varying && offset.stride <= MAX_LANE_STRIDE) {
        inst->immediate = offset.stride;
    } else {
        pointer.args[0] = spread(v, pointer.args[0]);
        inst->args[IR_POINTER_ARG] = ir_emit(&v->r.b, pointer);
    }
    spread_operands(v, IR_GUARD_ARG);
    inst->args[IR_GUARD_ARG] = both(v, v->mask, inst->args[IR_GUARD_ARG]);
    return ir_rewrite_copy(&v->r);
}

static void vectorize_set(struct vectorizer *v) {
    struct ir_builder *b = &v->r.b;
    uint32_t local = (uint32_t)v->r.inst.immediate;
    if (v->divergence.locals[local].varying)
        spread_operands(v, 0);
    ir_value value = v->r.inst.args[0];
    if (v->divergence.divergent[v->r.id])
        value = ir_select(b, v->mask, value, ir_get(b, local));
    ir_set(b, local, value);
}

static ir_value lanes_below(struct ir_builder *b, ir_value first, ir_value limit) {
    return ir_emit(b, (struct ir_inst){IR_LANES_BELOW, WEFT_BOOL, .args = {first, limit}});
}

static bool is_range_check(const struct vectorizer *v, const struct ir_inst *old) {
    struct shape index = v->divergence.values[old->args[0]];
    return old->op == IR_LT && ir_at(v->r.old, old->args[0])->type == WEFT_U32 && !index.varying &&
           index.stride == 1 && is_uniform(v->divergence.values[old->args[1]]);
}

static ir_value vectorize_value(struct vectorizer *v) {
    struct ir_rewrite *r = &v->r;
    const struct ir_inst *old = ir_at(r->old, r->id);
    if (old->op == IR_INPUT && old->immediate == IR_GANG_LANE)
        return ir_u32(&r->b, 0);
    if (old->op == IR_PROBE) {
        spread_operands(v, 0);
        r->inst.args[2] = both(v, v->mask, r->inst.args[2]);
        return ir_rewrite_copy(r);
    }
    if (!v->divergence.values[r->id].varying)
        return ir_rewrite_copy(r);
    if (ir_is(old, IR_ACCESS))
        return vectorize_access(v, old);
    if (is_range_check(v, old))
        return lanes_below(&r->b, r->inst.args[0], r->inst.args[1]);
    spread_operands(v, 0);
    if (ir_is(old, IR_SUBGROUP))
        r->inst.args[2] = v->mask;
    return ir_rewrite_copy(r);
}

struct ir_kernel *pass_vectorize(struct arena *arena, const struct ir_kernel *kernel,
                                 const struct gang_layout *gang) {
    struct vectorizer v = {
        .divergence = find_divergence(arena, kernel, ACROSS_GANG),
        .left_apart = ARENA_ARRAY(arena, bool, kernel->insts.count),
    };
    struct ir_rewrite *r = &v.r;
    ir_rewrite_begin(r, arena, kernel);
    find_left_apart(&v, kernel);
    v.mask = ir_bool(&r->b, true);
    if (gang->flat || ir_workgroup_threads(kernel) % gang->lanes) {
        ir_value first = ir_u32(&r->b, 0);
        v.mask = lanes_below(&r->b, first, ir_input(&r->b, IR_GANG_ACTIVE));
    }
    while (ir_rewrite_next(r)) {
        if (ir_is(&r->inst, IR_CONTROL))
            vectorize_control(&v);
        else if (r->inst.op == IR_SET)
            vectorize_set(&v);
        else
            r->map[r->id] = vectorize_value(&v);
    }
    return r->b.kernel;
}
