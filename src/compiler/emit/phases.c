#include "compiler/emit/phases.h"

struct splitter {
    struct arena *arena;
    const struct ir_kernel *kernel;
    const bool *everywhere;
    struct phases *phases;
    uint32_t *home;     /* for each slot, the phase that defines it or first sets it, from 1 */
    uint32_t *taken_by; /* and the latest phase that has it in `taken` */
    uint32_t *given_by;
};

/* Returns whether anything was new. */
static bool grow_spine(struct splitter *s, const ir_value *regions) {
    const struct ir_kernel *kernel = s->kernel;
    bool *in_spine = s->phases->in_spine, grew = false;
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        bool steers = inst->op == IR_EXIT && in_spine[inst->immediate] &&
                      inst->immediate != s->phases->divergence.body;
        if (inst->op == IR_BARRIER || steers)
            for (ir_value at = id; at && !in_spine[at]; at = regions[at])
                in_spine[at] = grew = true;
    }
    return grew;
}

static bool find_spine(struct splitter *s) {
    const struct ir_kernel *kernel = s->kernel;
    bool *in_spine = s->phases->in_spine;
    const ir_value *regions = ir_regions(s->arena, kernel);
    while (grow_spine(s, regions))
        ;
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_ELSE || inst->op == IR_END)
            in_spine[id] = in_spine[inst->immediate];
        if (inst->op == IR_IF && in_spine[id] && s->phases->divergence.divergent[id])
            return false;
    }
    return true;
}

static void cut_phases(struct splitter *s) {
    struct phases *phases = s->phases;
    bool open = false;
    IR_FOR (id, s->kernel) {
        const struct ir_inst *inst = ir_at(s->kernel, id);
        if (inst->op <= IR_CONSTANT || phases->in_spine[id]) {
            open &= !phases->in_spine[id];
            continue;
        }
        if (!open)
            LIST_PUSH(s->arena, &phases->list, (struct phase){id, .runs_once = true});
        open = true;
        struct phase *phase = &LIST_LAST(&phases->list);
        phase->end = id + 1;
        bool varies = inst->op == IR_SET ? phases->divergence.locals[inst->immediate].varying
                                         : phases->divergence.values[id].varying;
        if (varies || (inst->op == IR_IF && phases->divergence.divergent[id]))
            phase->runs_once = false;
        if (inst->op == IR_EXIT && phases->in_spine[inst->immediate])
            phases->gangs_finish_early = true;
    }
}

/* Phase 0 is the spine. */
static void take(struct splitter *s, uint32_t phase, uint32_t slot) {
    if (s->home[slot] == phase)
        return;
    s->phases->crosses[slot] = true;
    if (phase && s->taken_by[slot] != phase) {
        s->taken_by[slot] = phase;
        LIST_PUSH(s->arena, &s->phases->list.items[phase - 1].taken, slot);
    }
}

static void find_takes(struct splitter *s, uint32_t phase, ir_value id) {
    const struct ir_inst *inst = ir_at(s->kernel, id);
    if (inst->op <= IR_CONSTANT || inst->op == IR_OFFSET)
        return;
    s->home[id] = phase;
    for (unsigned i = 0; i < IR_MAX_ARGS; i++) {
        ir_value operand = gang_operand(s->kernel, inst, i);
        if (ir_at(s->kernel, operand)->op > IR_CONSTANT && !s->everywhere[operand])
            take(s, phase, operand);
    }
    if (inst->op == IR_GET || inst->op == IR_SET) {
        uint32_t slot = local_slot(s->kernel, inst->immediate);
        s->home[slot] = s->home[slot] ? s->home[slot] : phase;
        take(s, phase, slot);
    }
}

static void find_gifts(struct splitter *s, uint32_t number) {
    struct phase *phase = &s->phases->list.items[number - 1];
    for (ir_value id = phase->first; id < phase->end; id++) {
        const struct ir_inst *inst = ir_at(s->kernel, id);
        uint32_t slot = inst->op == IR_SET ? local_slot(s->kernel, inst->immediate) : id;
        if (s->phases->crosses[slot] && s->given_by[slot] != number) {
            s->given_by[slot] = number;
            LIST_PUSH(s->arena, &phase->given, slot);
        }
    }
}

bool split_phases(struct arena *arena, const struct gang_kernel *gang_kernel,
                  const bool *everywhere, struct phases *phases) {
    const struct ir_kernel *kernel = gang_kernel->ir;
    uint32_t slots = local_slot(kernel, kernel->locals.count);
    *phases = (struct phases){
        .divergence = find_divergence(arena, kernel, ACROSS_WORKGROUP),
        .in_spine = ARENA_ARRAY(arena, bool, kernel->insts.count),
        .crosses = ARENA_ARRAY(arena, bool, slots),
    };
    struct splitter s = {
        arena,
        kernel,
        everywhere,
        phases,
        .home = ARENA_ARRAY(arena, uint32_t, slots),
        .taken_by = ARENA_ARRAY(arena, uint32_t, slots),
        .given_by = ARENA_ARRAY(arena, uint32_t, slots),
    };
    /* A workgroup that fits one gang is always in step. */
    if (ir_workgroup_threads(kernel) > gang_kernel->layout.lanes && !find_spine(&s))
        return false;
    cut_phases(&s);
    LIST_FOR (i, &phases->list)
        for (ir_value id = phases->list.items[i].first; id < phases->list.items[i].end; id++)
            find_takes(&s, i + 1, id);
    IR_FOR (id, kernel)
        if (phases->in_spine[id])
            find_takes(&s, 0, id);
    LIST_FOR (i, &phases->list)
        find_gifts(&s, i + 1);
    return true;
}
