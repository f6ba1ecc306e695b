/* Guessing a step's operations from its kernel: both arms of each branch, and each loop as often as
 * its condition suggests. */
#include "plan/steps.h"

#include <math.h>
#include <string.h>

enum { DEEPEST_BOUND = 6, DEEPEST_LOOP = 8 };

static const double unknown_turns = 32, halving_turns = 8;

struct counter {
    const weft_plan *plan;
    const struct step *step;
};

/* NAN unless the pointer leads by fields alone to a 32-bit integer of a uniform that is given. */
static double uniform_value(const struct counter *counter, const struct ir_inst *load) {
    const struct ir_kernel *ir = counter->step->ir;
    const struct ir_inst *pointer = ir_at(ir, load->args[IR_POINTER_ARG]);
    uint64_t offset = 0;
    for (; pointer->op == IR_FIELD; pointer = ir_at(ir, pointer->args[0]))
        offset += ir_pointer_step(ir, pointer);
    if (pointer->op != IR_ADDRESS || (load->type != WEFT_U32 && load->type != WEFT_I32) ||
        ir->variables.items[pointer->immediate].space != IR_SPACE_UNIFORM)
        return NAN;
    const struct data *data = data_of(counter->plan, &counter->step->arguments[pointer->immediate]);
    if (!data->given.input || !data->given.memory)
        return NAN;
    int32_t value;
    memcpy(&value, (const char *)data->given.memory + offset, sizeof value);
    return value;
}

static double length_of(const struct counter *counter, uint64_t variable) {
    const struct argument *argument = &counter->step->arguments[variable];
    uint64_t size = data_of(counter->plan, argument)->given.size;
    return ir_runtime_length(argument->binding->type, MIN(size, UINT32_MAX));
}

/* About what an integer is in every thread, or NAN. */
static double value_of(const struct counter *counter, ir_value id, unsigned depth) {
    const struct ir_inst *inst = ir_at(counter->step->ir, id);
    if (inst->op == IR_CONSTANT)
        return inst->type == WEFT_U32 || inst->type == WEFT_I32 ? (int32_t)inst->immediate : NAN;
    if (inst->op == IR_LENGTH)
        return length_of(counter, inst->immediate);
    if (inst->op == IR_LOAD)
        return uniform_value(counter, inst);
    if (inst->op == IR_INPUT && inst->immediate / 3 == IR_GROUP_COUNT / 3)
        return counter->step->grid[inst->immediate % 3];
    if (!ir_is(inst, IR_PURE) || !inst->args[0] || depth == DEEPEST_BOUND)
        return NAN;
    double x = value_of(counter, inst->args[0], depth + 1);
    double y = inst->args[1] ? value_of(counter, inst->args[1], depth + 1) : NAN;
    switch (inst->op) {
    case IR_CONVERT:
    case IR_BITCAST:
        return x;
    case IR_ADD:
        return x + y;
    case IR_SUB:
        return x - y;
    case IR_MUL:
        return x * y;
    case IR_DIV:
        return x / y;
    case IR_SHL:
        return x * exp2(y);
    case IR_SHR:
        return x / exp2(y);
    case IR_MIN:
        return fmin(x, y);
    default:
        return NAN;
    }
}

/* For a loop that goes on while a local, which each turn adds to, is under a bound. */
static double turns_under(const struct counter *counter, ir_value loop, uint64_t local,
                          ir_value bound) {
    const struct ir_kernel *ir = counter->step->ir;
    for (ir_value id = loop; id < ir_at(ir, loop)->immediate; id++) {
        const struct ir_inst *set = ir_at(ir, id);
        if (set->op != IR_SET || set->immediate != local)
            continue;
        const struct ir_inst *next = ir_at(ir, set->args[0]);
        if (next->op != IR_ADD)
            return next->op == IR_SHL || next->op == IR_MUL ? halving_turns : NAN;
        double stride =
            fmax(value_of(counter, next->args[0], 0), value_of(counter, next->args[1], 0));
        return value_of(counter, bound, 0) / stride;
    }
    return NAN;
}

static double turns_of(const struct counter *counter, ir_value loop) {
    const struct ir_kernel *ir = counter->step->ir;
    for (ir_value id = loop + 1; id < ir_at(ir, loop)->immediate; id++) {
        const struct ir_inst *inst = ir_at(ir, id);
        if (inst->op == IR_LOOP)
            break;
        if (inst->op != IR_LT && inst->op != IR_LE)
            continue;
        for (int side = 0; side < 2; side++) {
            const struct ir_inst *get = ir_at(ir, inst->args[side]);
            double turns = get->op == IR_GET
                               ? turns_under(counter, loop, get->immediate, inst->args[!side])
                               : NAN;
            if (turns > 0 && isfinite(turns))
                return fmax(turns, 1);
        }
    }
    return unknown_turns;
}

/* OPERATION_KINDS for what costs nothing. */
static enum operation_kind kind_of(const struct ir_inst *inst) {
    bool wide = dtype_bits(inst->type) == 64;
    if (ir_is(inst, IR_LIBM) || inst->op == IR_ATOMIC)
        return OPERATION_FUNCTION + wide;
    if (inst->op == IR_DIV || inst->op == IR_REM || inst->op == IR_SQRT || inst->op == IR_RSQRT ||
        inst->op == IR_QUICK_RSQRT || ir_is(inst, IR_ACCESS | IR_SUBGROUP))
        return OPERATION_DIVIDE + wide;
    bool computes = ir_is(inst, IR_PURE) && !ir_is(inst, IR_POINTER) && inst->args[0];
    return computes ? OPERATION_SIMPLE + wide : OPERATION_KINDS;
}

void step_count_operations(const weft_plan *plan, const struct step *step, struct work *work) {
    double times[DEEPEST_LOOP] = {(double)step_workgroups(step) * step->needs.workgroup_threads};
    if (step->hinted_operations > 0) {
        bool wide = step->needs.features & WEFT_FEATURE_F64;
        work->operations[OPERATION_SIMPLE + wide] += times[0] * step->hinted_operations;
        return;
    }
    const struct counter counter = {plan, step};
    unsigned depth = 0;
    IR_FOR (id, step->ir) {
        const struct ir_inst *inst = ir_at(step->ir, id);
        if (inst->op == IR_LOOP && ++depth < DEEPEST_LOOP)
            times[depth] = times[depth - 1] * turns_of(&counter, id);
        if (inst->op == IR_END && ir_at(step->ir, (ir_value)inst->immediate)->op == IR_LOOP)
            depth--;
        enum operation_kind kind = kind_of(inst);
        if (kind < OPERATION_KINDS)
            work->operations[kind] += times[MIN(depth, DEEPEST_LOOP - 1)];
    }
}
