/* Turns a gang kernel into the interpreter's steps. */
#include "backend/cpu/debug/watch.h"
#include "backend/cpu/registers.h"
#include "base/memory.h"
#include "compiler/compiler.h"
#include "compiler/ir/rewrite.h"

#include <string.h>

struct assembler {
    struct arena *arena;
    const struct gang_kernel *gang;
    const struct ir_kernel *kernel;
    const struct instruction_set *set;
    struct register_plan plan;
    LIST(struct step) steps;
    uint32_t *step_after; /* for each instruction. Until they are resolved, jumps name one. */
};

static bool holds(const struct step *step, const struct machine *m) {
    return *m->regs[step->args[0]].at != 0;
}

static const struct step *jump(const struct step *step, struct machine *m) {
    (void)m;
    return step + step->detail;
}

static const struct step *jump_if(const struct step *step, struct machine *m) {
    return step + (holds(step, m) ? step->detail : 1);
}

static const struct step *jump_unless(const struct step *step, struct machine *m) {
    return step + (holds(step, m) ? 1 : step->detail);
}

static const struct step *stop(const struct step *step, struct machine *m) {
    (void)step, (void)m;
    return NULL;
}

static step_function *find_step(struct assembler *a, struct step_query query) {
    step_function *run = a->set->find_step(query);
    run = run ? run : a->set->find_wide_step(query);
    if (!run)
        arena_fail(a->arena, WEFT_ERROR_INTERNAL, "internal error: the interpreter lacks %s.%s",
                   ir_ops[query.op].name, weft_dtype_name(query.result));
    return run;
}

static step_function *find_move(struct assembler *a, enum ir_op op, unsigned bits,
                                enum access_form form) {
    weft_dtype size = bits == 64   ? WEFT_U64
                      : bits == 32 ? WEFT_U32
                      : bits == 16 ? WEFT_U16
                                   : WEFT_U8;
    return find_step(a, (struct step_query){op, size, size, form});
}

static bool varies(const struct assembler *a, ir_value value) {
    return !is_uniform(a->gang->divergence.values[value]);
}

static struct step start_step(const struct assembler *a, ir_value id) {
    const struct ir_inst *inst = ir_at(a->kernel, id);
    struct step step = {
        .result = a->plan.of_value[id],
        .varying = varies(a, id),
        .in_place = a->plan.in_place[id],
        .type = ir_at(a->kernel, inst->args[0])->type,
        .variable = (uint32_t)inst->immediate,
        .detail = (int32_t)inst->immediate,
    };
    for (unsigned i = 0; i < IR_MAX_ARGS; i++) {
        ir_value operand = gang_operand(a->kernel, inst, i);
        step.args[i] = a->plan.of_value[operand];
        step.varies[i] = varies(a, operand);
    }
    return step;
}

static void choose_access(struct assembler *a, const struct ir_inst *inst, struct step *step) {
    struct gang_access access = gang_access(a->kernel, inst);
    step->variable = access.variable;
    step->in_scratch = access.variable == a->kernel->entry.binding_count + SCRATCH_VARIABLE;
    enum access_form form = !step->varying  ? ACCESS_SCALAR
                            : access.stride ? ACCESS_STRIDED
                                            : ACCESS_SCATTERED;
    step->run = inst->op == IR_ATOMIC
                    ? find_step(a, (struct step_query){IR_ATOMIC, inst->type, inst->type})
                    : find_move(a, inst->op, access.bits, form);
}

/* Leaves `run` NULL if the instruction needs no step. */
static void choose_function(struct assembler *a, const struct ir_inst *inst, struct step *step) {
    unsigned bits = register_bits(inst->type);
    if (ir_is(inst, IR_ACCESS)) {
        choose_access(a, inst, step);
    } else if (ir_is(inst, IR_SUBGROUP)) {
        step->run = find_subgroup_step(inst->op);
    } else if (inst->op == IR_PROBE) {
        step->run = watch_step;
    } else if (ir_is(inst, IR_LIBM)) {
        step->detail = (int32_t)math_slot(inst->op, inst->type);
        step->run = find_step(a, (struct step_query){IR_SIN, inst->type, inst->type});
    } else if (inst->op == IR_GET) {
        step->args[0] = a->plan.of_local[inst->immediate];
        step->varies[0] = step->varying;
        step->run = step->args[0] == step->result ? NULL : find_move(a, IR_SET, bits, 0);
    } else if (inst->op == IR_SET) {
        step->varying = !is_uniform(a->gang->divergence.locals[inst->immediate]);
        step->run = find_move(a, IR_SET, bits, 0);
    } else if (inst->op == IR_SELECT) {
        step->run = find_move(a, IR_SELECT, bits, 0);
    } else if (inst->type && inst->op != IR_BITCAST &&
               a->plan.registers.items[step->result].class != REGISTER_CONSTANT) {
        step->run = find_step(a, (struct step_query){inst->op, step->type, inst->type});
    }
}

static int32_t exit_goal(const struct ir_kernel *kernel, ir_value exit) {
    return (int32_t)ir_at(kernel, (ir_value)ir_at(kernel, exit)->immediate)->immediate;
}

/* Returns the last instruction that the step stands for. */
static ir_value choose_jump(struct assembler *a, ir_value id, const ir_value *arm_ends,
                            struct step *step) {
    const struct ir_kernel *kernel = a->kernel;
    const struct ir_inst *inst = ir_at(kernel, id);
    ir_value next = ir_following(kernel, id);
    if (inst->op == IR_IF && ir_at(kernel, next)->op == IR_EXIT &&
        arm_ends[id] == inst->immediate) {
        step->run = jump_if;
        step->detail = exit_goal(kernel, next);
        return next;
    }
    if (inst->op == IR_IF || inst->op == IR_ELSE) {
        step->run = inst->op == IR_IF ? jump_unless : jump;
        step->detail = (int32_t)arm_ends[id];
    } else if (inst->op == IR_EXIT) {
        step->run = jump;
        step->detail = exit_goal(kernel, id);
    } else if (inst->op == IR_END && ir_at(kernel, (ir_value)inst->immediate)->op == IR_LOOP) {
        step->run = jump;
    }
    return id;
}

static void assemble_steps(struct assembler *a) {
    const ir_value *arm_ends = ir_arm_ends(a->arena, a->kernel);
    IR_FOR (id, a->kernel) {
        const struct ir_inst *inst = ir_at(a->kernel, id);
        struct step step = start_step(a, id);
        if (ir_is(inst, IR_CONTROL))
            id = choose_jump(a, id, arm_ends, &step);
        else
            choose_function(a, inst, &step);
        if (step.run)
            LIST_PUSH(a->arena, &a->steps, step);
        a->step_after[id] = a->steps.count;
    }
    LIST_FOR (i, &a->steps) {
        struct step *step = &a->steps.items[i];
        if (step->run == jump || step->run == jump_if || step->run == jump_unless)
            step->detail = (int32_t)a->step_after[step->detail] - (int32_t)i;
    }
    LIST_PUSH(a->arena, &a->steps, (struct step){stop});
    LIST_PUSH(a->arena, &a->steps, (struct step){find_step(a, (struct step_query){IR_END})});
}

/* A flat gang is as long as pays. Lanes wait for each other in a loop, so that one is shorter. */
static uint32_t most_lanes(const struct ir_kernel *kernel, struct gang_layout layout) {
    enum { STRAIGHT = 1024, LOOPING = 256, PRIVATE_BYTES = 256 << 10 };
    if (!layout.flat)
        return (uint32_t)round_up(ir_workgroup_threads(kernel), LANE_MULTIPLE);
    uint32_t lanes = ir_has_op(kernel, IR_LOOP) ? LOOPING : STRAIGHT;
    while (lanes > LANE_MULTIPLE && ir_space_size(kernel, IR_SPACE_PRIVATE) * lanes > PRIVATE_BYTES)
        lanes /= 2;
    return lanes;
}

static uint64_t home_size(enum register_class class, uint32_t lanes) {
    static const uint8_t lane_bytes[] = {[REGISTER_NARROW] = 4, [REGISTER_WIDE] = 8};
    return class == REGISTER_UNIFORM ? UNIFORM_BYTES : (uint64_t)lane_bytes[class] * lanes;
}

static uint32_t lanes_within_cache(const struct assembler *a) {
    enum { CACHE_BYTES = 16 << 10, SHORTEST = 128 }; /* half of a first-level cache */
    uint64_t lane_bytes = 0;
    LIST_FOR (i, &a->plan.registers)
        if (a->plan.registers.items[i].class >= REGISTER_NARROW)
            lane_bytes += home_size(a->plan.registers.items[i].class, 1);
    uint32_t lanes = a->gang->layout.lanes;
    while (a->gang->layout.flat && lanes > SHORTEST && lanes * lane_bytes > CACHE_BYTES)
        lanes /= 2;
    return lanes;
}

static char *aligned_bytes(struct arena *arena, size_t size) {
    char *bytes = ARENA_ARRAY(arena, char, size + CACHE_LINE - 1);
    return bytes + (CACHE_LINE - (uintptr_t)bytes % CACHE_LINE) % CACHE_LINE;
}

static const char *make_constant(struct arena *kept, const struct program *program,
                                 const struct ir_inst *inst) {
    if (inst->op == IR_NONE || inst->type == WEFT_BOOL)
        return inst->immediate ? program->all_true : program->all_false;
    size_t size = register_bits(inst->type) / 8;
    uint32_t count = inst->op == IR_INPUT ? program->layout.lanes : CACHE_LINE / size;
    char *bytes = aligned_bytes(kept, count * size);
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t narrow = inst->op == IR_INPUT ? lane : (uint32_t)inst->immediate;
        memcpy(bytes + lane * size, size == 8 ? (const void *)&inst->immediate : &narrow, size);
    }
    return bytes;
}

static void place_registers(struct arena *kept, const struct assembler *a,
                            struct program *program) {
    size_t mask_bytes = 4 * (size_t)program->layout.lanes;
    program->all_true = memset(aligned_bytes(kept, mask_bytes), 0xff, mask_bytes);
    program->all_false = aligned_bytes(kept, mask_bytes);
    program->register_count = a->plan.registers.count;
    struct program_register *registers =
        ARENA_ARRAY(kept, struct program_register, program->register_count);
    uint64_t end = a->gang->scratch_bytes;
    LIST_FOR (i, &a->plan.registers) {
        struct register_info info = a->plan.registers.items[i];
        if (info.class == REGISTER_CONSTANT)
            registers[i].constant = make_constant(kept, program, ir_at(a->kernel, info.constant));
        registers[i].home = end;
        /* The extra line keeps registers from competing for the same cache sets. */
        end += info.class == REGISTER_CONSTANT
                   ? 0
                   : home_size(info.class, program->layout.lanes) + CACHE_LINE;
    }
    program->registers = registers;
    program->registers_at = end;
    program->scratch_bytes = end + program->register_count * sizeof(struct reg);
}

struct program assemble_program(struct arena *kept, struct arena *arena,
                                const struct ir_kernel *cpu_kernel,
                                const struct instruction_set *set) {
    struct gang_layout layout = choose_gang_layout(cpu_kernel);
    layout.lanes = most_lanes(cpu_kernel, layout);
    struct gang_kernel gang = compile_to_gangs(arena, cpu_kernel, layout);
    struct assembler a = {
        arena,
        &gang,
        gang.ir,
        set,
        plan_registers(arena, &gang),
        .step_after = ARENA_ARRAY(arena, uint32_t, gang.ir->insts.count),
    };
    assemble_steps(&a);

    const struct ir_variable *tables =
        &gang.ir->variables.items[gang.ir->entry.binding_count + TABLES_VARIABLE];
    struct program program = {
        .steps = arena_copy(kept, a.steps.items, a.steps.count * sizeof *a.steps.items),
        .tables = arena_copy(kept, tables->data, tables->type->size),
        .layout = {lanes_within_cache(&a), layout.flat, layout.axis},
        .threads = ir_workgroup_threads(cpu_kernel),
        .workgroup_bytes = gang.workgroup_bytes,
        .subgroup_size = subgroup_size_of(cpu_kernel),
    };
    program.finish = program.steps + a.steps.count - 1;
    place_registers(kept, &a, &program);
    return program;
}
