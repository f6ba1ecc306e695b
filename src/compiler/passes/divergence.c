#include "compiler/passes/divergence.h"

/* A chain of locals can take one round for each link. Past this, all locals count as varying. */
enum { PATIENT_ROUNDS = 12 };

struct open_arm {
    ir_value opener, arm;
    uint32_t loops; /* open round the opener */
};

struct local_extent {
    ir_value first_set, last_get;
    uint32_t loops; /* open round the first set */
};

struct analysis {
    struct arena *arena;
    const struct ir_kernel *kernel;
    enum divergence_scope scope;
    struct divergence result;
    const ir_value *arm_ends;
    ir_value *divergent_from; /* for each opener: where invocations begin to part inside it */
    struct local_extent *extents;
    LIST(struct open_arm) open;
    uint32_t loops;
    bool changed;
};

static const struct shape uniform = {0}, varying = {.varying = true};

static struct shape input_shape(const struct analysis *a, uint64_t input) {
    if (a->scope == ACROSS_GANG)
        return (struct shape){.stride = input == IR_GANG_LANE};
    bool of_group = (input >= IR_GROUP_ID && input < IR_GROUP_COUNT + 3) ||
                    input == IR_SUBGROUP_SIZE || input == IR_SUBGROUP_COUNT;
    return of_group ? uniform : varying;
}

/* For an instruction with no varying operand and some strided one. */
static struct shape strided_shape(const struct analysis *a, const struct ir_inst *inst) {
    const struct shape *shapes = a->result.values;
    uint32_t x = shapes[inst->args[0]].stride, y = shapes[inst->args[1]].stride;
    const struct ir_inst *second = ir_at(a->kernel, inst->args[1]);
    uint32_t constant = (uint32_t)second->immediate;
    if (inst->op == IR_OFFSET || (inst->op == IR_BITCAST && dtype_is_integer(inst->type)))
        return (struct shape){.stride = x};
    if (inst->op == IR_ADD || inst->op == IR_SUB)
        return (struct shape){.stride = inst->op == IR_ADD ? x + y : x - y};
    if (inst->op == IR_MUL && second->op == IR_CONSTANT)
        return (struct shape){.stride = x * constant};
    if (inst->op == IR_SHL && second->op == IR_CONSTANT)
        return (struct shape){.stride = x << (constant & 31)};
    return varying;
}

static struct shape shape_of(const struct analysis *a, const struct ir_inst *inst) {
    if (inst->op == IR_INPUT)
        return input_shape(a, inst->immediate);
    if (inst->op == IR_GET)
        return a->result.locals[inst->immediate];
    if (inst->op == IR_ANY_LANE && a->scope == ACROSS_GANG)
        return uniform;
    if (inst->op == IR_ATOMIC || inst->op == IR_PRINT || inst->op == IR_LANES_BELOW ||
        ir_is(inst, IR_SUBGROUP) || (ir_is(inst, IR_ACCESS) && inst->immediate))
        return varying;
    if (inst->op == IR_ADDRESS)
        return a->kernel->variables.items[inst->immediate].space == IR_SPACE_PRIVATE ? varying
                                                                                     : uniform;
    bool strided = false;
    for (unsigned i = 0; i < IR_MAX_ARGS; i++) {
        struct shape shape = a->result.values[inst->args[i]];
        if (shape.varying)
            return varying;
        strided |= shape.stride != 0;
    }
    return strided ? strided_shape(a, inst) : uniform;
}

/* The innermost open region in which invocations may have parted before `id`, or NULL. */
static const struct open_arm *parted_in(const struct analysis *a, ir_value id, ir_value inside) {
    for (uint32_t i = a->open.count; i-- > 0 && a->open.items[i].opener > inside;) {
        ir_value opener = a->open.items[i].opener;
        if (a->result.divergent[opener] && a->divergent_from[opener] < id)
            return &a->open.items[i];
    }
    return NULL;
}

static void visit_set(struct analysis *a, ir_value id, const struct ir_inst *inst) {
    struct local_extent *extent = &a->extents[inst->immediate];
    struct shape *local = &a->result.locals[inst->immediate];
    struct shape value = a->result.values[inst->args[0]];
    if (!extent->first_set) {
        extent->first_set = id;
        extent->loops = a->loops;
        *local = local->varying ? varying : value;
    }
    /* Those that skip this come back at the end of the arm, and may go round an outer loop. */
    const struct open_arm *parted = parted_in(a, id, extent->first_set);
    a->result.divergent[id] =
        parted && (extent->last_get > a->arm_ends[parted->arm] || parted->loops > extent->loops);
    if (!local->varying &&
        (a->result.divergent[id] || value.varying || value.stride != local->stride)) {
        *local = varying;
        a->changed = true;
    }
}

static void visit_exit(struct analysis *a, ir_value id, ir_value target) {
    if (a->result.divergent[id] || !parted_in(a, id, target))
        return;
    ir_value from = id;
    for (uint32_t i = a->open.count; i-- > 0 && a->open.items[i].opener >= target;)
        if (ir_at(a->kernel, a->open.items[i].opener)->op == IR_LOOP)
            from = a->open.items[i].opener;
    if (!a->result.divergent[target] || from < a->divergent_from[target])
        a->divergent_from[target] = from;
    a->result.divergent[id] = a->result.divergent[target] = true;
    a->changed |= from != id;
}

static void visit_control(struct analysis *a, ir_value id, const struct ir_inst *inst) {
    if (inst->op == IR_IF)
        a->result.divergent[id] = !is_uniform(a->result.values[inst->args[0]]);
    if (ir_is(inst, IR_OPENS)) {
        LIST_PUSH(a->arena, &a->open, (struct open_arm){id, id, a->loops});
        a->loops += inst->op == IR_LOOP;
    } else if (inst->op == IR_ELSE) {
        LIST_LAST(&a->open).arm = id;
    } else if (inst->op == IR_END) {
        a->loops = a->open.items[--a->open.count].loops;
    } else {
        visit_exit(a, id, (ir_value)inst->immediate);
    }
}

static void visit_all(struct analysis *a) {
    IR_FOR (id, a->kernel) {
        const struct ir_inst *inst = ir_at(a->kernel, id);
        if (ir_is(inst, IR_CONTROL))
            visit_control(a, id, inst);
        else if (inst->op == IR_SET)
            visit_set(a, id, inst);
        else
            a->result.values[id] = shape_of(a, inst);
        if (inst->op == IR_BARRIER || ir_is(inst, IR_SUBGROUP))
            a->result.divergent[id] = parted_in(a, id, a->result.body) != NULL;
    }
}

struct divergence find_divergence(struct arena *arena, const struct ir_kernel *kernel,
                                  enum divergence_scope scope) {
    uint32_t count = kernel->insts.count, locals = kernel->locals.count;
    struct analysis a = {
        .arena = arena,
        .kernel = kernel,
        .scope = scope,
        .result.values = ARENA_ARRAY(arena, struct shape, count),
        .result.locals = ARENA_ARRAY(arena, struct shape, locals),
        .result.divergent = ARENA_ARRAY(arena, bool, count),
        .result.body = ir_body_block(kernel),
        .arm_ends = ir_arm_ends(arena, kernel),
        .divergent_from = ARENA_ARRAY(arena, ir_value, count),
        .extents = ARENA_ARRAY(arena, struct local_extent, locals),
        .changed = true,
    };
    IR_FOR (id, kernel)
        if (ir_at(kernel, id)->op == IR_GET)
            a.extents[ir_at(kernel, id)->immediate].last_get = id;
    LIST_PUSH(arena, &a.open, (struct open_arm){0}); /* the kernel itself */
    for (unsigned round = 0; a.changed; round++) {
        for (uint32_t i = 0; round == PATIENT_ROUNDS && i < locals; i++)
            a.result.locals[i] = varying;
        a.changed = false;
        visit_all(&a);
    }
    a.result.finishing = a.divergent_from[a.result.body];
    return a.result;
}

bool barriers_are_uniform(struct arena *arena, const struct ir_kernel *kernel) {
    if (!ir_has_op(kernel, IR_BARRIER))
        return true;
    struct divergence found = find_divergence(arena, kernel, ACROSS_WORKGROUP);
    IR_FOR (id, kernel)
        if (ir_at(kernel, id)->op == IR_BARRIER &&
            (found.divergent[id] || (found.finishing && id > found.finishing)))
            return false;
    return true;
}
