#include "compiler/emit/host_ops.h"

/* What has no operator in C goes through the vector function even for a uniform value. */
static const struct c_dialect host_c = {0};

void host_writer_init(struct host_writer *h, struct arena *arena, const struct gang_kernel *gang) {
    *h = (struct host_writer){.arena = arena, .gang = gang};
    h->whole_is_scalar = ARENA_ARRAY(arena, bool, gang->ir->insts.count);
    c_writer_init(&h->w, arena, gang->ir, &host_c);
}

static const struct ir_inst *inst_at(const struct host_writer *h, ir_value id) {
    return ir_at(h->gang->ir, id);
}

static bool is_vector(const struct host_writer *h, ir_value value) {
    return !is_uniform(h->gang->divergence.values[value]);
}

const char *host_type(struct host_writer *h, weft_dtype type, struct shape shape) {
    return arena_format(h->arena, "%s%s", is_uniform(shape) ? "" : "v", c_type(type));
}

static const char *vector(struct host_writer *h, ir_value value) {
    weft_dtype type = inst_at(h, value)->type;
    const char *name = c_value(&h->w, value);
    if (is_vector(h, value))
        return name;
    return arena_format(h->arena, "splat_%s(%s%s)", c_type(type), type == WEFT_BOOL ? "-" : "",
                        name);
}

static const char *vector_bits(struct host_writer *h, ir_value value) {
    unsigned bits = register_bits(inst_at(h, value)->type);
    return arena_format(h->arena, "(vu%u)%s", bits, vector(h, value));
}

static const char *whole(struct host_writer *h, ir_value mask) {
    return is_vector(h, mask) ? arena_format(h->arena, "w%u", mask) : c_value(&h->w, mask);
}

static bool has_scalar_whole(const struct host_writer *h, ir_value mask) {
    return !is_vector(h, mask) || h->whole_is_scalar[mask];
}

static void define_with_whole(struct host_writer *h, ir_value id, const char *expression,
                              const char *all_true) {
    weft_dtype type = inst_at(h, id)->type;
    c_line(&h->w, "%s v%u = %s;", host_type(h, type, h->gang->divergence.values[id]), id,
           expression);
    if (type != WEFT_BOOL || !is_vector(h, id))
        return;
    h->whole_is_scalar[id] = all_true != NULL;
    if (all_true)
        c_line(&h->w, "b32 w%u = %s;", id, all_true);
    else
        c_line(&h->w, "b32 w%u = all_lanes(v%u);", id, id);
}

void host_define(struct host_writer *h, ir_value id, const char *expression) {
    define_with_whole(h, id, expression, NULL);
}

static const char *vector_arithmetic(struct host_writer *h, const struct ir_inst *inst) {
    const ir_value *args = inst->args;
    const char *result = c_type(inst->type), *operand = c_type(inst_at(h, args[0])->type);
    unsigned count = ir_ops[inst->op].operands;
    if (inst->op == IR_BITCAST)
        return arena_format(h->arena, "(v%s)%s", result, vector(h, args[0]));
    if (inst->op == IR_SELECT)
        return arena_format(h->arena, "(v%s)select%u(%s, %s, %s)", result,
                            register_bits(inst->type), vector(h, args[0]), vector_bits(h, args[1]),
                            vector_bits(h, args[2]));
    if (ir_is(inst, IR_LIBM))
        return arena_format(h->arena, "call_%s(&launch.math[%u] /* %s */, %u, %s, %s)", result,
                            math_slot(inst->op, inst->type), ir_ops[inst->op].name, count,
                            vector(h, args[0]), vector(h, args[count - 1]));
    struct text call = {.arena = h->arena};
    text_format(&call, "%s_", ir_ops[inst->op].name);
    if (inst->op == IR_CONVERT)
        text_format(&call, "%s_", result);
    text_format(&call, "%s(", operand);
    for (unsigned i = 0; i < count; i++)
        text_format(&call, "%s%s", vector(h, args[i]), i + 1 < count ? ", " : ")");
    return text_string(&call);
}

static void write_arithmetic(struct host_writer *h, ir_value id, const struct ir_inst *inst) {
    if (!is_vector(h, id)) {
        const char *scalar = c_expression(&h->w, inst);
        host_define(h, id,
                    scalar ? scalar : arena_format(h->arena, "%s[0]", vector_arithmetic(h, inst)));
        return;
    }
    const char *all_true = NULL;
    if (inst->op == IR_AND && inst->type == WEFT_BOOL && has_scalar_whole(h, inst->args[0]) &&
        has_scalar_whole(h, inst->args[1]))
        all_true =
            arena_format(h->arena, "%s & %s", whole(h, inst->args[0]), whole(h, inst->args[1]));
    define_with_whole(h, id, vector_arithmetic(h, inst), all_true);
}

static const char *any_lane(struct host_writer *h, ir_value mask) {
    if (!is_vector(h, mask))
        return c_value(&h->w, mask);
    return h->whole_is_scalar[mask] ? arena_format(h->arena, "w%u || any_lane(v%u)", mask, mask)
                                    : arena_format(h->arena, "any_lane(v%u)", mask);
}

/* The arguments that say where a vector's lanes are. */
static const char *lanes_of(struct host_writer *h, struct gang_access access) {
    if (!access.stride)
        return arena_format(h->arena, "m%u, %s, %s", access.variable, vector(h, access.offset),
                            vector(h, access.guard));
    return arena_format(h->arena, "m%u, %s, %u, %s, %s", access.variable,
                        c_value(&h->w, access.offset), access.stride, vector(h, access.guard),
                        whole(h, access.guard));
}

static const char *load(struct host_writer *h, ir_value id, const struct ir_inst *inst) {
    struct gang_access access = gang_access(h->gang->ir, inst);
    const char *type = c_type(inst->type);
    if (is_vector(h, id))
        return arena_format(h->arena, "(v%s)%s%u(%s)", type, access.stride ? "load" : "gather",
                            access.bits, lanes_of(h, access));
    return arena_format(h->arena,
                        dtype_is_float(inst->type) ? "%s_from_bits(%s ? peek%u(m%u + %s) : 0)"
                                                   : "(%s)(%s ? peek%u(m%u + %s) : 0)",
                        type, c_value(&h->w, access.guard), access.bits, access.variable,
                        c_value(&h->w, access.offset));
}

static void write_store(struct host_writer *h, ir_value id, const struct ir_inst *inst) {
    struct c_writer *w = &h->w;
    struct gang_access access = gang_access(h->gang->ir, inst);
    if (!is_vector(h, id)) {
        c_line(w, "if (%s) poke%u(m%u + %s, %s);", c_value(w, access.guard), access.bits,
               access.variable, c_value(w, access.offset),
               c_fill(w, dtype_is_float(inst->type) ? "$T_to_bits($2)" : "$2", inst));
        return;
    }
    unsigned bits = register_bits(inst->type);
    c_line(w, "vu%u v%u = %s;", bits, id, vector_bits(h, inst->args[IR_VALUE_ARG]));
    if (access.in_binding && 8 * access.stride == bits && access.bits == bits)
        c_line(w, "if (!(s%u && %s && stream(m%u + %s, &v%u, sizeof v%u)))", access.variable,
               whole(h, access.guard), access.variable, c_value(w, access.offset), id, id);
    c_line(w, "%s%u(%s, v%u);", access.stride ? "store" : "scatter", access.bits,
           lanes_of(h, access), id);
}

static const char *atomic(struct host_writer *h, const struct ir_inst *inst) {
    struct gang_access access = gang_access(h->gang->ir, inst);
    const char *type = c_type(inst->type), *operands[2];
    for (unsigned i = 0; i < 2; i++) {
        ir_value value = inst->args[IR_VALUE_ARG + i];
        operands[i] =
            value ? vector_bits(h, value) : arena_format(h->arena, "splat_u%u(0)", access.bits);
    }
    return arena_format(h->arena, "(v%s)atomic_%s(ATOMIC_%s, %d, %s, %s, %s)", type, type,
                        ir_atomic_names[inst->immediate], access.in_binding, lanes_of(h, access),
                        operands[0], operands[1]);
}

static const char *input(struct host_writer *h, unsigned which) {
    if (which == IR_GANG_LANE)
        return "LANE_IDS";
    if (which == IR_GANG_ACTIVE)
        return "active";
    if (which == IR_LOCAL_INDEX)
        return "first_lane";
    return arena_format(h->arena, which >= IR_GROUP_COUNT ? "launch.group_count[%u]" : "id_%u",
                        which % 3);
}

static void write_set(struct host_writer *h, const struct ir_inst *inst) {
    bool to_vector = !is_uniform(h->gang->divergence.locals[inst->immediate]);
    c_line(&h->w, "l%u = %s;", (unsigned)inst->immediate,
           to_vector ? vector(h, inst->args[0]) : c_value(&h->w, inst->args[0]));
}

void host_inst(struct host_writer *h, ir_value id) {
    struct c_writer *w = &h->w;
    const struct ir_inst *inst = inst_at(h, id);
    unsigned immediate = (unsigned)inst->immediate;
    switch (inst->op) {
    case IR_NONE:
    case IR_CONSTANT:
    case IR_OFFSET:
    case IR_BARRIER:
        break;
    case IR_INPUT:
        host_define(h, id, input(h, immediate));
        break;
    case IR_LENGTH:
        host_define(h, id, arena_format(h->arena, "launch.lengths[%u]", immediate));
        break;
    case IR_GET:
        host_define(h, id, arena_format(h->arena, "l%u", immediate));
        break;
    case IR_SET:
        write_set(h, inst);
        break;
    case IR_LOAD:
        host_define(h, id, load(h, id, inst));
        break;
    case IR_STORE:
        write_store(h, id, inst);
        break;
    case IR_ATOMIC:
        host_define(h, id, atomic(h, inst));
        break;
    case IR_ANY_LANE:
        host_define(h, id, any_lane(h, inst->args[0]));
        break;
    case IR_LANES_BELOW:
        define_with_whole(h, id, c_fill(w, "lanes_below($0, $1)", inst),
                          c_fill(w, "all_below($0, $1, LANES)", inst));
        break;
    default:
        if (ir_is(inst, IR_CONTROL))
            c_control(w, id);
        else
            write_arithmetic(h, id, inst);
    }
}
