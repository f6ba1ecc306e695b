/* pass_probe_bounds and pass_probe_rest, which show a CPU's debugger what a kernel does. */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

#include <math.h>

static uint32_t add_probe(struct ir_builder *b, struct ir_probe probe, ir_value first,
                          ir_value second, ir_value guard) {
    probe.span = b->span;
    LIST_PUSH(b->arena, &b->kernel->probes, probe);
    ir_value zero = ir_u32(b, 0);
    ir_emit(b, (struct ir_inst){IR_PROBE,
                                .args = {first ? first : zero, second ? second : zero,
                                         guard ? guard : ir_bool(b, true)},
                                .immediate = b->kernel->probes.count - 1});
    return b->kernel->probes.count - 1;
}

/* The branch spares the gang all the probe's work while no lane needs it. */
static void probe_if(struct ir_builder *b, ir_value condition, struct ir_probe probe,
                     ir_value first, ir_value second) {
    uint64_t constant;
    if (ir_constant_bits(b, condition, &constant) && !constant)
        return;
    ir_if(b, condition);
    add_probe(b, probe, first, second, 0);
    ir_end(b);
}

static struct ir_probe probe_of_access(const struct ir_kernel *kernel, const struct ir_inst *access,
                                       enum ir_probe_kind kind) {
    uint32_t root = ir_pointer_root(kernel, access->args[IR_POINTER_ARG]);
    bool atomic = access->op == IR_ATOMIC;
    return (struct ir_probe){
        kind,
        .name = kernel->variables.items[root].name,
        .variable = root,
        .size = (uint32_t)ir_at(kernel, access->args[IR_POINTER_ARG])->pointee->size,
        .reads = access->op == IR_LOAD || (atomic && access->immediate != IR_ATOMIC_STORE),
        .writes = access->op == IR_STORE || (atomic && access->immediate != IR_ATOMIC_LOAD),
        .atomic = atomic,
    };
}

/* A struct or an array is moved by many accesses through one element, which count as one. */
struct checked {
    ir_value element;
    uint32_t place;
    bool writes;
};

static void probe_indices(struct ir_builder *b, const struct ir_inst *access,
                          struct checked *last) {
    struct ir_probe probe = probe_of_access(b->kernel, access, IR_PROBE_BOUNDS);
    for (ir_value id = access->args[IR_POINTER_ARG]; ir_at(b->kernel, id)->op != IR_ADDRESS;
         id = ir_at(b->kernel, id)->args[0]) {
        struct ir_inst step = *ir_at(b->kernel, id);
        if (step.op != IR_ELEMENT)
            continue;
        if (last->element == id && last->place == b->span.start && last->writes == probe.writes)
            return;
        ir_value limit = ir_element_count(b, step.args[0]);
        ir_value outside = ir_binary(b, IR_LE, limit, step.args[1]);
        uint32_t before = b->kernel->probes.count;
        probe_if(b, ir_binary(b, IR_AND, access->args[IR_GUARD_ARG], outside), probe, step.args[1],
                 limit);
        if (b->kernel->probes.count > before)
            *last = (struct checked){id, b->span.start, probe.writes};
    }
}

struct ir_kernel *pass_probe_bounds(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    struct checked last = {0};
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        if (ir_is(&r.inst, IR_CONTROL))
            last.element = 0;
        else if (ir_is(&r.inst, IR_ACCESS))
            probe_indices(&r.b, &r.inst, &last);
        r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}

static uint64_t bit_of(uint32_t variable) {
    return (uint64_t)1 << variable % 64;
}

/* For each instruction, the variables that may be written from there to the next barrier. A gang
 * runs both arms of a branch and goes on past an exit, so each instruction also leads to the next.
 */
static const uint64_t *find_writes_ahead(struct arena *arena, const struct ir_kernel *kernel) {
    const ir_value *arm_ends = ir_arm_ends(arena, kernel);
    uint64_t *ahead = ARENA_ARRAY(arena, uint64_t, (size_t)kernel->insts.count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (ir_value id = kernel->insts.count; id-- > 1;) {
            const struct ir_inst *inst = ir_at(kernel, id);
            uint64_t found = ahead[id + 1];
            if (inst->op == IR_STORE)
                found |= bit_of(ir_pointer_root(kernel, inst->args[IR_POINTER_ARG]));
            else if (inst->op == IR_BARRIER && inst->immediate & IR_FENCE_WORKGROUP)
                found = 0;
            else if (inst->op == IR_IF || inst->op == IR_ELSE)
                found |= ahead[arm_ends[id] + 1];
            else if (inst->op == IR_EXIT)
                found |= ahead[ir_at(kernel, (ir_value)inst->immediate)->immediate + 1];
            else if (inst->op == IR_END && ir_at(kernel, (ir_value)inst->immediate)->op == IR_LOOP)
                found |= ahead[inst->immediate];
            changed |= found != ahead[id];
            ahead[id] = found;
        }
    }
    return ahead;
}

static void probe_access(struct ir_builder *b, const struct ir_inst *access,
                         uint64_t writes_ahead) {
    struct ir_probe probe = probe_of_access(b->kernel, access, IR_PROBE_ACCESS);
    enum ir_space space = b->kernel->variables.items[probe.variable].space;
    if (space > IR_SPACE_WORKGROUP || (space == IR_SPACE_WORKGROUP && probe.atomic))
        return;
    ir_value offset = ir_u32(b, 0);
    uint32_t multiples = probe.size;
    for (struct ir_inst step = *ir_at(b->kernel, access->args[IR_POINTER_ARG]);
         step.op != IR_ADDRESS; step = *ir_at(b->kernel, step.args[0])) {
        uint32_t bytes = (uint32_t)ir_pointer_step(b->kernel, &step);
        ir_value index = step.op == IR_FIELD ? ir_u32(b, 1) : step.args[1];
        offset = ir_binary(b, IR_ADD, offset, ir_binary(b, IR_MUL, index, ir_u32(b, bytes)));
        multiples |= bytes;
    }
    probe.detail = multiples & -multiples;
    probe.is_last = space == IR_SPACE_WORKGROUP && !(writes_ahead & bit_of(probe.variable));
    add_probe(b, probe, offset, 0, access->args[IR_GUARD_ARG]);
}

static ir_value below(struct ir_builder *b, ir_value x, double limit) {
    return ir_binary(b, IR_LT, x, ir_float(b, ir_type_of(b, x), limit));
}

static ir_value is_finite(struct ir_builder *b, ir_value x) {
    return below(b, ir_unary(b, IR_ABS, x), INFINITY);
}

/* Gives what was reported, so that its NaN is not reported too. */
static ir_value probe_domain(struct ir_builder *b, const struct ir_inst *inst) {
    /* Past this, the fast sine of a GPU keeps fewer than half of an f32's digits. */
    const double largest_angle = 4096;
    ir_value x = inst->args[0], outside = ir_bool(b, false);
    if (inst->op == IR_POW) {
        ir_value zero = ir_float(b, inst->type, 0);
        ir_value no_limit = ir_binary(b, IR_AND, ir_binary(b, IR_EQ, x, zero),
                                      ir_binary(b, IR_LE, inst->args[1], zero));
        outside = ir_binary(b, IR_OR, below(b, x, 0), no_limit);
    } else if (inst->op >= IR_SIN && inst->op <= IR_TAN && inst->type != WEFT_F64) {
        outside =
            ir_binary(b, IR_LT, ir_float(b, inst->type, largest_angle), ir_unary(b, IR_ABS, x));
    }
    probe_if(b, outside, (struct ir_probe){IR_PROBE_DOMAIN, .detail = inst->op}, 0, 0);
    return outside;
}

static bool can_leave_the_finite(const struct ir_inst *inst) {
    bool arithmetic =
        (inst->op >= IR_ADD && inst->op <= IR_DIV) || (inst->op >= IR_FMA && inst->op <= IR_RSQRT);
    return dtype_is_float(inst->type) &&
           (arithmetic || ir_is(inst, IR_LIBM) || inst->op == IR_CONVERT);
}

static void probe_result(struct ir_builder *b, const struct ir_inst *inst, ir_value result) {
    ir_value is_first = ir_unary(b, IR_NOT, probe_domain(b, inst));
    ir_if(b, ir_unary(b, IR_NOT, is_finite(b, result)));
    for (unsigned i = 0; i < IR_MAX_ARGS && inst->args[i]; i++)
        if (dtype_is_float(ir_type_of(b, inst->args[i])))
            is_first = ir_binary(b, IR_AND, is_first, is_finite(b, inst->args[i]));
    ir_value is_nan = ir_convert(b, WEFT_U32, ir_binary(b, IR_NE, result, result));
    add_probe(b, (struct ir_probe){IR_PROBE_NOT_FINITE}, is_nan, 0, is_first);
    ir_end(b);
}

struct ir_kernel *pass_probe_rest(struct arena *arena, const struct ir_kernel *kernel,
                                  bool sanitizes, bool watches_loops) {
    struct ir_rewrite r;
    const uint64_t *writes_ahead = find_writes_ahead(arena, kernel);
    uint32_t loop = 0; /* the probe before the innermost open one, plus 1 */
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        struct ir_inst inst = r.inst;
        if (sanitizes && ir_is(&inst, IR_ACCESS))
            probe_access(&r.b, &inst, writes_ahead[r.id]);
        if (sanitizes && inst.op == IR_BARRIER)
            add_probe(&r.b, (struct ir_probe){IR_PROBE_BARRIER, .detail = (uint32_t)inst.immediate},
                      0, 0, 0);
        if (watches_loops && inst.op == IR_LOOP)
            loop = 1 + add_probe(&r.b, (struct ir_probe){IR_PROBE_LOOP, .detail = loop}, 0, 0, 0);
        ir_value result = r.map[r.id] = ir_rewrite_copy(&r);
        if (watches_loops && inst.op == IR_LOOP)
            add_probe(&r.b, (struct ir_probe){IR_PROBE_TURN, .detail = loop}, 0, 0, 0);
        if (loop && inst.op == IR_END &&
            ir_at(kernel, (ir_value)ir_at(kernel, r.id)->immediate)->op == IR_LOOP)
            loop = r.b.kernel->probes.items[loop - 1].detail;
        if (sanitizes && !kernel->precise && can_leave_the_finite(&inst))
            probe_result(&r.b, &inst, result);
    }
    return r.b.kernel;
}
