/* Runs the kernel in rounds. In each, an invocation goes as far as its next barrier, or to its end,
 * and then all meet in one place:
 *
 *     loop {
 *         block { the kernel, in which barrier k is `stop = k` and an exit from this block }
 *         meet, and leave once every invocation has finished
 *     }
 *
 * The barriers are numbered in program order. An invocation finds its way back to barrier `stop` by
 * passing over all code, and entering only the regions that hold that barrier. Values that must
 * last from one round to the next are kept in locals. */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

enum { RUNNING = 0, FINISHED = INT32_MAX }; /* `stop`, when it is no barrier's number */

struct gatherer {
    struct ir_rewrite r;
    uint32_t *barriers; /* for each old instruction: how many there are up to and including it */
    bool *lasts;        /* for each old value: it is used past a border */
    uint32_t *homes;    /* and then the first of the locals that hold its components */
    uint32_t stop;
    ir_value round;  /* the block */
    bool in_stretch; /* of code between borders, which only a running invocation enters */
};

/* A barrier, or where an arm of a region that holds one begins or ends. */
static bool is_border(const struct gatherer *g, ir_value id) {
    const struct ir_inst *inst = ir_at(g->r.old, id);
    if (!ir_is(inst, IR_CONTROL) || inst->op == IR_EXIT)
        return inst->op == IR_BARRIER;
    ir_value opener = ir_is(inst, IR_OPENS) ? id : (ir_value)inst->immediate;
    return g->barriers[ir_at(g->r.old, opener)->immediate] > g->barriers[opener];
}

/* No local can hold these, so they are made again from their operands. */
static bool is_remade(const struct ir_inst *inst) {
    return ir_is(inst, IR_POINTER) || inst->op == IR_VECTOR || inst->op == IR_CONSTANT;
}

static void find_lasting_values(struct gatherer *g, struct arena *arena) {
    const struct ir_kernel *kernel = g->r.old;
    uint32_t *borders = ARENA_ARRAY(arena, uint32_t, kernel->insts.count);
    IR_FOR (id, kernel)
        g->barriers[id] = g->barriers[id - 1] + (ir_at(kernel, id)->op == IR_BARRIER);
    IR_FOR (id, kernel)
        borders[id] = borders[id - 1] + is_border(g, id);
    for (ir_value id = kernel->insts.count; id-- > 1;) {
        const struct ir_inst *inst = ir_at(kernel, id);
        for (unsigned i = 0; i < IR_MAX_ARGS && inst->args[i]; i++)
            g->lasts[inst->args[i]] |=
                borders[inst->args[i]] != borders[id] || (g->lasts[id] && is_remade(inst));
    }
}

/* Every local is first set outside the rounds, so that it lives through them. */
static void make_locals(struct gatherer *g) {
    struct ir_builder *b = &g->r.b;
    g->stop = ir_add_local(b, WEFT_U32);
    IR_FOR (id, g->r.old) {
        const struct ir_inst *inst = ir_at(g->r.old, id);
        g->homes[id] = b->kernel->locals.count;
        for (unsigned i = 0; g->lasts[id] && !is_remade(inst) && i < MAX(inst->width, 1); i++)
            ir_add_local(b, inst->type);
    }
    LIST_FOR (i, &b->kernel->locals)
        ir_set(b, i, ir_constant(b, b->kernel->locals.items[i], 0));
}

static void keep(struct gatherer *g, ir_value value) {
    struct ir_builder *b = &g->r.b;
    unsigned width = g->r.inst.width;
    for (unsigned i = 0; i < MAX(width, 1); i++)
        ir_set(b, g->homes[g->r.id] + i, width ? ir_extract(b, value, i) : value);
}

static ir_value recall(struct gatherer *g, ir_value old) {
    struct ir_builder *b = &g->r.b;
    ir_value value = ir_rewrite_value(&g->r, old);
    if (ir_is_visible(b, value))
        return value;
    struct ir_inst inst = *ir_at(g->r.old, old);
    if (is_remade(&inst)) {
        for (unsigned i = 0; i < IR_MAX_ARGS; i++)
            inst.args[i] = recall(g, inst.args[i]);
        return ir_emit(b, inst);
    }
    if (!inst.width)
        return ir_get(b, g->homes[old]);
    struct ir_inst vector = {IR_VECTOR, inst.type, inst.width};
    for (unsigned i = 0; i < inst.width; i++)
        vector.args[i] = ir_get(b, g->homes[old] + i);
    return ir_emit(b, vector);
}

static ir_value stop_is(struct gatherer *g, enum ir_op comparison, uint32_t number) {
    struct ir_builder *b = &g->r.b;
    ir_value stop = ir_get(b, g->stop);
    return ir_binary(b, comparison, stop, ir_u32(b, number));
}

static void set_stop(struct gatherer *g, uint32_t number) {
    ir_set(&g->r.b, g->stop, ir_u32(&g->r.b, number));
}

static void be_in_stretch(struct gatherer *g, bool wanted) {
    if (wanted && !g->in_stretch)
        ir_if(&g->r.b, stop_is(g, IR_EQ, RUNNING));
    if (!wanted && g->in_stretch)
        ir_end(&g->r.b);
    g->in_stretch = wanted;
}

static void copy_plain(struct gatherer *g) {
    struct ir_rewrite *r = &g->r;
    const struct ir_inst *old = ir_at(r->old, r->id);
    be_in_stretch(g, true);
    for (unsigned i = 0; i < IR_MAX_ARGS; i++)
        r->inst.args[i] = recall(g, old->args[i]);
    r->map[r->id] = ir_rewrite_copy(r);
    if (g->lasts[r->id] && !is_remade(old))
        keep(g, r->map[r->id]);
}

static void replace_barrier(struct gatherer *g) {
    struct ir_builder *b = &g->r.b;
    uint32_t number = g->barriers[g->r.id];
    be_in_stretch(g, true);
    set_stop(g, number);
    ir_exit(b, g->round);
    be_in_stretch(g, false);
    ir_if(b, stop_is(g, IR_EQ, number));
    set_stop(g, RUNNING);
    ir_end(b);
}

/* Whoever comes here is running, or is bound for a barrier in this region or after it. */
static void copy_border(struct gatherer *g) {
    struct ir_rewrite *r = &g->r;
    be_in_stretch(g, false);
    if (ir_is(&r->inst, IR_OPENS))
        ir_if(&r->b, stop_is(g, IR_LE, g->barriers[r->inst.immediate]));
    if (r->inst.op == IR_IF) {
        ir_value running = stop_is(g, IR_EQ, RUNNING);
        ir_value condition = recall(g, ir_at(r->old, r->id)->args[0]);
        ir_value bound_for_it = stop_is(g, IR_LE, g->barriers[r->arm_ends[r->id]]);
        r->inst.args[0] = ir_select(&r->b, running, condition, bound_for_it);
    }
    r->map[r->id] = ir_rewrite_copy(r);
    if (r->inst.op == IR_END)
        ir_end(&r->b);
}

/* Those that have not finished write the round's number where all then read it. */
static ir_value meet(struct gatherer *g, ir_value round_number) {
    struct ir_builder *b = &g->r.b;
    struct ir_variable variable = {"round", IR_SPACE_WORKGROUP, ir_scalar_type(WEFT_U32), true};
    ir_value latest = ir_address(b, ir_add_variable(b, variable)), seen;
    ir_if(b, stop_is(g, IR_NE, FINISHED));
    ir_store(b, latest, &round_number);
    ir_end(b);
    ir_barrier(b, IR_FENCE_WORKGROUP | IR_FENCE_STORAGE);
    ir_load(b, latest, &seen);
    ir_barrier(b, IR_FENCE_WORKGROUP);
    return ir_binary(b, IR_NE, seen, round_number);
}

static void write_round(struct gatherer *g) {
    struct ir_builder *b = &g->r.b;
    g->round = ir_block(b);
    while (ir_rewrite_next(&g->r)) {
        if (g->r.inst.op == IR_BARRIER)
            replace_barrier(g);
        else if (is_border(g, g->r.id))
            copy_border(g);
        else
            copy_plain(g);
    }
    be_in_stretch(g, false);
    set_stop(g, FINISHED);
    ir_end(b);
}

struct ir_kernel *pass_gather_barriers(struct arena *arena, const struct ir_kernel *kernel) {
    struct gatherer g = {
        .barriers = ARENA_ARRAY(arena, uint32_t, kernel->insts.count),
        .lasts = ARENA_ARRAY(arena, bool, kernel->insts.count),
        .homes = ARENA_ARRAY(arena, uint32_t, kernel->insts.count),
    };
    struct ir_builder *b = &g.r.b;
    ir_rewrite_begin(&g.r, arena, kernel);
    find_lasting_values(&g, arena);
    uint32_t counter = ir_add_local(b, WEFT_U32);
    make_locals(&g);
    ir_value rounds = ir_loop(b);
    ir_value previous = ir_get(b, counter);
    ir_value round_number = ir_binary(b, IR_ADD, previous, ir_u32(b, 1));
    ir_set(b, counter, round_number);
    write_round(&g);
    ir_exit_if(b, meet(&g, round_number), rounds);
    ir_end(b);
    return b->kernel;
}
