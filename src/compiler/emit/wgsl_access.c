/* Loads, stores and atomics in WGSL. */
#include "compiler/emit/wgsl_writer.h"

/* Only an unchecked kernel has a constant index out of range, which WGSL would refuse. */
static const char *index_of(struct wgsl_writer *w, const struct ir_inst *element) {
    const struct ir_inst *index = ir_at(w->kernel, element->args[1]);
    uint64_t count = ir_at(w->kernel, element->args[0])->pointee->count;
    bool outside = index->op == IR_CONSTANT && count && index->immediate >= count;
    return outside ? "0u" : wgsl_operand(w, element->args[1]);
}

static const char *reference(struct wgsl_writer *w, ir_value pointer) {
    const struct ir_inst *step = ir_at(w->kernel, pointer);
    if (step->op == IR_ADDRESS)
        return arena_format(w->arena, "_m%u", (unsigned)step->immediate);
    const char *outer = reference(w, step->args[0]);
    return step->op == IR_FIELD
               ? arena_format(w->arena, "%s._f%u", outer, (unsigned)step->immediate)
               : arena_format(w->arena, "%s[%s]", outer, index_of(w, step));
}

struct access {
    ir_value id;
    const struct ir_inst *inst;
    const char *place;
    weft_dtype stored; /* an f16 or a bool where the instruction has their bits */
    bool uniform;
};

static const char *call(struct wgsl_writer *w, const char *function, const char *argument) {
    return arena_format(w->arena, "%s(%s)", function, argument);
}

/* An f16 is exact as an f32, so these conversions do not round. */
static const char *convert_halves(struct wgsl_writer *w, weft_dtype to, unsigned width,
                                  const char *name) {
    struct text parts = {.arena = w->arena};
    for (unsigned i = 0; i < MAX(width, 1); i++) {
        const char *part = width ? arena_format(w->arena, "%s.%c", name, "xyzw"[i]) : name;
        text_put(&parts, i ? ", " : "");
        text_format(&parts,
                    to == WEFT_F16 ? "f16(unpack2x16float(%s).x)"
                                   : "pack2x16float(vec2<f32>(f32(%s), 0.0f))",
                    part);
    }
    return width ? call(w, wgsl_value_type(w, to, width), text_string(&parts))
                 : text_string(&parts);
}

static const char *convert(struct wgsl_writer *w, const struct access *a, weft_dtype to,
                           const char *value) {
    if (a->stored == a->inst->type)
        return value;
    if (a->stored == WEFT_BOOL)
        return call(w, wgsl_value_type(w, to, a->inst->width), value);
    c_line(&w->body, "let _half%u = %s;", a->id, value);
    return convert_halves(w, to, a->inst->width, arena_format(w->arena, "_half%u", a->id));
}

/* These return the expression of the result, if there is one. */

static const char *write_load(struct wgsl_writer *w, const struct access *a) {
    const char *value = a->place;
    if (a->uniform)
        value = arena_format(w->arena, "workgroupUniformLoad(&%s)", a->place);
    return convert(w, a, a->inst->type, value);
}

static const char *write_store(struct wgsl_writer *w, const struct access *a) {
    const char *value = convert(w, a, a->stored, wgsl_operand(w, a->inst->args[IR_VALUE_ARG]));
    c_line(&w->body, "%s = %s;", a->place, value);
    return NULL;
}

/* An atomic float is kept as its bits. */
static const char *atomic_operand(struct wgsl_writer *w, const struct access *a, unsigned index) {
    const char *value = wgsl_operand(w, a->inst->args[index]);
    return a->stored == WEFT_F32 ? call(w, "bitcast<u32>", value) : value;
}

/* WGSL's exchange may fail although it found what was expected, and is then tried again. An
 * addition of floats is tried until it succeeds. */
static const char *write_exchange_loop(struct wgsl_writer *w, const struct access *a) {
    struct c_writer *out = &w->body;
    bool adds = a->inst->immediate == IR_ATOMIC_ADD;
    const char *old = arena_format(w->arena, "_old%u", a->id), *value;
    if (adds) {
        c_line(out, "var %s = atomicLoad(&%s);", old, a->place);
        value = arena_format(w->arena, "bitcast<u32>(bitcast<f32>(%s) + %s)", old,
                             wgsl_operand(w, a->inst->args[IR_VALUE_ARG]));
    } else {
        c_line(out, "var %s = %s;", old, atomic_operand(w, a, IR_EXPECTED_ARG));
        value = atomic_operand(w, a, IR_VALUE_ARG);
    }
    c_line(out, "loop {");
    c_line(out, "let _try = atomicCompareExchangeWeak(&%s, %s, %s);", a->place, old, value);
    c_line(out, "if _try.exchanged { break; }");
    if (adds)
        c_line(out, "%s = _try.old_value;", old);
    else
        c_line(out, "if _try.old_value != %s { %s = _try.old_value; break; }", old, old);
    c_line(out, "}");
    return old;
}

static const char *write_atomic(struct wgsl_writer *w, const struct access *a) {
    enum ir_atomic kind = (enum ir_atomic)a->inst->immediate;
    const char *name = ir_atomic_names[kind], *old;
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE || (kind == IR_ATOMIC_ADD && a->stored == WEFT_F32))
        old = write_exchange_loop(w, a);
    else if (kind == IR_ATOMIC_LOAD)
        old = arena_format(w->arena, "%s(&%s)", a->uniform ? "workgroupUniformLoad" : "atomicLoad",
                           a->place);
    else
        old = arena_format(w->arena, "atomic%c%s(&%s, %s)", name[0] - 'a' + 'A', name + 1, a->place,
                           atomic_operand(w, a, IR_VALUE_ARG));
    if (kind != IR_ATOMIC_STORE)
        return a->stored == WEFT_F32 ? call(w, "bitcast<f32>", old) : old;
    c_line(&w->body, "%s;", old);
    return NULL;
}

void wgsl_write_access(struct wgsl_writer *w, ir_value id, bool prove_uniform) {
    const struct ir_inst *inst = ir_at(w->kernel, id);
    ir_value pointer = inst->args[IR_POINTER_ARG], guard = inst->args[IR_GUARD_ARG];
    struct access a = {id, inst, reference(w, pointer), ir_at(w->kernel, pointer)->pointee->dtype,
                       .uniform = prove_uniform && inst->uniform};
    bool guarded = ir_at(w->kernel, guard)->op != IR_CONSTANT;
    bool stores =
        inst->op == IR_STORE || (inst->op == IR_ATOMIC && inst->immediate == IR_ATOMIC_STORE);
    /* In a loop, naga does not zero a variable that has no initializer. */
    if (guarded && !stores)
        c_line(&w->body, "var v%u = %s();", id, wgsl_value_type(w, inst->type, inst->width));
    if (guarded)
        c_line(&w->body, "if v%u {", guard);
    const char *result = inst->op == IR_LOAD    ? write_load(w, &a)
                         : inst->op == IR_STORE ? write_store(w, &a)
                                                : write_atomic(w, &a);
    if (result)
        c_line(&w->body, "%sv%u = %s;", guarded ? "" : "let ", id, result);
    if (guarded)
        c_line(&w->body, "}");
}
