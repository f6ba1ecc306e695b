#include "backend/cpu/registers.h"

/* An owner holds a register from its instruction to `last_use`. It is a value or, for a local, its
 * first set. */
struct planner {
    struct arena *arena;
    const struct gang_kernel *gang;
    const struct ir_kernel *kernel;
    struct register_plan plan;
    ir_value *owner;     /* of each instruction's register */
    ir_value *first_set; /* of each local */
    ir_value *last_use;
    LIST(uint32_t) spare[REGISTER_WIDE + 1];
};

static bool is_constant(const struct ir_inst *inst) {
    return inst->op == IR_CONSTANT || (inst->op == IR_INPUT && inst->immediate == IR_GANG_LANE);
}

static bool has_result(const struct ir_inst *inst) {
    return inst->type && inst->op != IR_STORE;
}

/* What a loop uses from before it must last for all its turns. */
static void find_last_uses(struct planner *p) {
    const struct ir_kernel *kernel = p->kernel;
    LIST(ir_value) loops = {0};
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_LOOP)
            LIST_PUSH(p->arena, &loops, id);
        else if (inst->op == IR_END && loops.count && LIST_LAST(&loops) == inst->immediate)
            loops.count--;
        bool of_local = inst->op == IR_GET || inst->op == IR_SET;
        for (unsigned i = 0; i <= IR_MAX_ARGS; i++) {
            ir_value used = i < IR_MAX_ARGS ? p->owner[gang_operand(kernel, inst, i)]
                            : of_local      ? p->first_set[inst->immediate]
                                            : p->owner[id];
            uint32_t outermost = loops.count;
            while (used && outermost && loops.items[outermost - 1] > used)
                outermost--;
            ir_value until = outermost < loops.count
                                 ? (ir_value)ir_at(kernel, loops.items[outermost])->immediate
                                 : id;
            p->last_use[used] = MAX(p->last_use[used], until);
        }
    }
}

static void find_owners(struct planner *p) {
    IR_FOR (id, p->kernel) {
        const struct ir_inst *inst = ir_at(p->kernel, id);
        if (inst->op == IR_SET && !p->first_set[inst->immediate])
            p->first_set[inst->immediate] = id;
        p->owner[id] = inst->op == IR_BITCAST ? p->owner[inst->args[0]]
                       : inst->op == IR_SET   ? p->first_set[inst->immediate]
                       : has_result(inst)     ? id
                                              : 0;
    }
}

/* A get or a load can leave its value where it is, if nothing writes there while it is in use. */
static void avoid_copies(struct planner *p) {
    const struct ir_kernel *kernel = p->kernel;
    ir_value *next_set = ARENA_ARRAY(p->arena, ir_value, kernel->locals.count);
    ir_value next_store = kernel->insts.count;
    for (ir_value id = kernel->insts.count; id-- > 1;) {
        const struct ir_inst *inst = ir_at(kernel, id);
        ir_value last = p->last_use[id];
        if (inst->op == IR_SET) {
            next_set[inst->immediate] = id;
        } else if (inst->op == IR_STORE || inst->op == IR_ATOMIC) {
            next_store = id;
        } else if (inst->op == IR_GET &&
                   (!next_set[inst->immediate] || next_set[inst->immediate] >= last)) {
            ir_value local = p->owner[id] = p->first_set[inst->immediate];
            p->last_use[local] = MAX(p->last_use[local], last);
        } else if (inst->op == IR_LOAD) {
            /* Another thread may write to a writable binding, and a checked index must not change.
             * A store from a read-only one goes to the same place or to another buffer. */
            struct gang_access access = gang_access(kernel, inst);
            bool writable = kernel->variables.items[access.variable].writable;
            p->plan.in_place[id] =
                writable ? !access.in_binding && next_store > last : next_store >= last;
        }
    }
    IR_FOR (id, kernel)
        p->owner[id] = p->owner[p->owner[id]];
}

static enum register_class class_of(const struct planner *p, ir_value owner) {
    const struct ir_inst *inst = ir_at(p->kernel, owner);
    const struct divergence *divergence = &p->gang->divergence;
    if (is_constant(inst))
        return REGISTER_CONSTANT;
    if (is_uniform(inst->op == IR_SET ? divergence->locals[inst->immediate]
                                      : divergence->values[owner]))
        return REGISTER_UNIFORM;
    return register_bits(inst->type) == 64 ? REGISTER_WIDE : REGISTER_NARROW;
}

static uint32_t take_register(struct planner *p, ir_value owner) {
    enum register_class class = class_of(p, owner);
    if (class != REGISTER_CONSTANT && p->spare[class].count)
        return p->spare[class].items[--p->spare[class].count];
    LIST_PUSH(p->arena, &p->plan.registers, (struct register_info){class, owner});
    return p->plan.registers.count - 1;
}

/* Steps that work lane by lane can write over an operand. Uniform values may change in width. */
static bool may_overwrite_operand(const struct planner *p, ir_value id) {
    return ir_is(ir_at(p->kernel, id), IR_PURE) && class_of(p, id) != REGISTER_UNIFORM;
}

static void assign(struct planner *p) {
    const struct ir_kernel *kernel = p->kernel;
    ir_value *first_ending = ARENA_ARRAY(p->arena, ir_value, kernel->insts.count);
    ir_value *next_ending = ARENA_ARRAY(p->arena, ir_value, kernel->insts.count);
    uint32_t *of_value = p->plan.of_value;
    IR_FOR (id, kernel) {
        bool owns = p->owner[id] == id, late = owns && may_overwrite_operand(p, id);
        if (owns && !late)
            of_value[id] = take_register(p, id);
        for (ir_value ending = first_ending[id]; ending; ending = next_ending[ending])
            LIST_PUSH(p->arena, &p->spare[class_of(p, ending)], of_value[ending]);
        of_value[id] = late ? take_register(p, id) : of_value[p->owner[id]];
        if (owns && p->last_use[id] == id) {
            LIST_PUSH(p->arena, &p->spare[class_of(p, id)], of_value[id]);
        } else if (owns) {
            next_ending[id] = first_ending[p->last_use[id]];
            first_ending[p->last_use[id]] = id;
        }
    }
}

/* A set can swap homes with a value that nothing else will read. */
static void find_swaps(struct planner *p) {
    IR_FOR (id, p->kernel) {
        const struct ir_inst *inst = ir_at(p->kernel, id);
        if (inst->op != IR_SET)
            continue;
        ir_value value = p->owner[inst->args[0]];
        p->plan.in_place[id] = p->last_use[value] == id && ir_at(p->kernel, value)->op != IR_SET &&
                               class_of(p, value) == class_of(p, p->owner[id]);
        p->plan.of_local[inst->immediate] = p->plan.of_value[id];
    }
}

struct register_plan plan_registers(struct arena *arena, const struct gang_kernel *gang) {
    uint32_t count = gang->ir->insts.count, locals = gang->ir->locals.count;
    struct planner p = {
        arena,
        gang,
        gang->ir,
        .plan.of_value = ARENA_ARRAY(arena, uint32_t, count),
        .plan.of_local = ARENA_ARRAY(arena, uint32_t, locals),
        .plan.in_place = ARENA_ARRAY(arena, bool, count),
        .owner = ARENA_ARRAY(arena, ir_value, count),
        .first_set = ARENA_ARRAY(arena, ir_value, locals),
        .last_use = ARENA_ARRAY(arena, ir_value, count),
    };
    LIST_PUSH(arena, &p.plan.registers, (struct register_info){REGISTER_CONSTANT});
    find_owners(&p);
    find_last_uses(&p);
    avoid_copies(&p);
    assign(&p);
    find_swaps(&p);
    return p.plan;
}
