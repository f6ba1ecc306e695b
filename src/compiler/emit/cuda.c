/* CUDA C++: the dialect, the signature, memory and subgroups. */
#include "compiler/emit/c_writer.h"
#include "compiler/emit/emit.h"
#include "compiler/ir/fold.h"

#include <inttypes.h>

extern const char cuda_prelude_text[];

/* The _rn intrinsics are never contracted. */
static const struct c_spelling spellings[] = {
    {IR_ADD, C_F32, "__fadd_rn($0, $1)", C_PRECISE},
    {IR_SUB, C_F32, "__fsub_rn($0, $1)", C_PRECISE},
    {IR_MUL, C_F32, "__fmul_rn($0, $1)", C_PRECISE},
    {IR_ADD, C_F64, "__dadd_rn($0, $1)", C_PRECISE},
    {IR_SUB, C_F64, "__dsub_rn($0, $1)", C_PRECISE},
    {IR_MUL, C_F64, "__dmul_rn($0, $1)", C_PRECISE},
    {IR_DIV, C_F32, "$0 * quick_reciprocal($1)", C_RELAXED},
    {IR_SQRT, C_F32, "quick_sqrt($0)", C_RELAXED},
    {IR_RSQRT, C_F32, "quick_rsqrt($0)", C_RELAXED},
    {IR_SIN, C_F32, "quick_sin($0)", C_RELAXED},
    {IR_COS, C_F32, "quick_cos($0)", C_RELAXED},
    {IR_TAN, C_F32, "quick_sin($0) * quick_reciprocal(quick_cos($0))", C_RELAXED},
    {IR_EXP, C_F32, "quick_exp2($0 * 1.442695f)", C_RELAXED},
    {IR_EXP2, C_F32, "quick_exp2($0)", C_RELAXED},
    {IR_LOG, C_F32, "quick_log2($0) * 0.6931472f", C_RELAXED},
    {IR_LOG2, C_F32, "quick_log2($0)", C_RELAXED},
    {IR_POW, C_F32, "quick_exp2($1 * quick_log2($0))", C_RELAXED},
    {IR_ABS, C_FLOATS, "fabs$f($0)"},
    {IR_MIN, C_FLOATS, "fmin$f($0, $1)"},
    {IR_MAX, C_FLOATS, "fmax$f($0, $1)"},
    {IR_LEADING_ZEROS, C_32_BIT_INTEGERS, "($T)__clz((i32)$0)"},
    {IR_LEADING_ZEROS, C_64_BIT_INTEGERS, "($T)__clzll((i64)$0)"},
    {IR_COUNT_ONES, C_32_BIT_INTEGERS, "($T)__popc(($U)$0)"},
    {IR_COUNT_ONES, C_64_BIT_INTEGERS, "($T)__popcll(($U)$0)"},
    {IR_REVERSE_BITS, C_32_BIT_INTEGERS, "($T)__brev(($U)$0)"},
    {IR_REVERSE_BITS, C_64_BIT_INTEGERS, "($T)__brevll(($U)$0)"},
    {IR_PACK_HALF, C_ANY, "pack_half($0)"},
    {IR_UNPACK_HALF, C_ANY, "unpack_half($0)"},
};

static const struct c_dialect cuda = {spellings, COUNT_OF(spellings)};

struct emitter {
    struct c_writer w;
    struct arena *arena;
    const struct ir_kernel *kernel;
    struct divergence divergence;
};

/* The other functions of floats have C's names. */
static const char *arithmetic(struct emitter *e, const struct ir_inst *inst) {
    static const char *const calls[] = {"", "$N$f($0)", "$N$f($0, $1)", "$N$f($0, $1, $2)"};
    const char *expression = c_expression(&e->w, inst);
    return expression ? expression : c_fill(&e->w, calls[ir_ops[inst->op].operands], inst);
}

static unsigned padded_size(const struct ir_variable *variable) {
    return (unsigned)round_up(variable->type->size, 16);
}

static void write_table(struct emitter *e, uint32_t index, const struct ir_variable *variable) {
    struct text *out = &e->w.out;
    const unsigned char *data = variable->data;
    text_format(out, "static __device__ const bytes<%u> m%u = {{", padded_size(variable), index);
    for (uint64_t at = 0; at < variable->type->size; at++)
        text_format(out, "%s%u,", at % 24 ? "" : "\n  ", data[at]);
    text_put(out, "}};\n\n");
}

static void write_signature(struct emitter *e) {
    const struct ir_kernel *kernel = e->kernel;
    struct c_writer *w = &e->w;
    /* `restrict` would let the compiler overlook what other threads write. */
    bool threads_talk = ir_has_op(kernel, IR_BARRIER) || ir_has_op(kernel, IR_ATOMIC);
    c_line(w, "struct hidden { u32 words[%zu]; };\n", 6 + kernel->entry.binding_count);
    c_line(w, "extern \"C\" __global__ void __launch_bounds__(%u) " CUDA_KERNEL_NAME "(",
           ir_workgroup_threads(kernel));
    for (uint32_t i = 0; i < kernel->entry.binding_count; i++) {
        const struct ir_variable *variable = &kernel->variables.items[i];
        if (variable->by_value)
            c_line(w, "    const __grid_constant__ bytes<%u> m%u,", padded_size(variable), i);
        else
            c_line(w, "    %schar *%sm%u,", variable->writable ? "" : "const ",
                   variable->writable && threads_talk ? "" : "__restrict__ ", i);
    }
    c_line(w, "    const hidden launch) {");
}

static void declare_variables(struct emitter *e, const bool *used) {
    const struct ir_kernel *kernel = e->kernel;
    struct c_writer *w = &e->w;
    bool dynamic = ir_space_size(kernel, IR_SPACE_WORKGROUP) > CUDA_STATIC_SHARED_LIMIT;
    if (dynamic)
        c_line(w, "extern __shared__ bytes<16> workgroup[];");
    unsigned taken = 0;
    LIST_FOR (i, &kernel->variables) {
        const struct ir_variable *variable = &kernel->variables.items[i];
        if (variable->space == IR_SPACE_WORKGROUP && dynamic) {
            c_line(w, "bytes<16> &m%u = workgroup[%u];", i, taken / 16);
            taken += padded_size(variable);
        } else if (variable->space == IR_SPACE_WORKGROUP) {
            c_line(w, "__shared__ bytes<%u> m%u;", padded_size(variable), i);
        } else if (variable->space == IR_SPACE_PRIVATE && used[i]) {
            c_line(w, "bytes<%u> m%u;", padded_size(variable), i);
        }
    }
    bool *declared = ARENA_ARRAY(e->arena, bool, kernel->locals.count);
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (inst->op == IR_SET && !declared[inst->immediate]) {
            declared[inst->immediate] = true;
            c_line(w, "%s l%u;", c_type(inst->type), (unsigned)inst->immediate);
        }
    }
}

static const char *input(struct emitter *e, unsigned which) {
    if (which == IR_LOCAL_INDEX)
        return "threadIdx.x";
    if (which >= IR_GROUP_COUNT)
        return arena_format(e->arena, "launch.words[%u]", 3 + which - IR_GROUP_COUNT);
    unsigned axis = which - IR_GROUP_ID;
    return arena_format(e->arena, "launch.words[%u] + blockIdx.%c", axis, "xyz"[axis]);
}

static const char *pointer(struct emitter *e, const struct ir_inst *inst) {
    if (inst->op == IR_ADDRESS) {
        bool is_buffer = inst->immediate < e->kernel->entry.binding_count &&
                         !e->kernel->variables.items[inst->immediate].by_value;
        return arena_format(e->arena, "(char *)%sm%u", is_buffer ? "" : "&",
                            (unsigned)inst->immediate);
    }
    return arena_format(e->arena, "%s%" PRIu64,
                        c_fill(&e->w, inst->op == IR_FIELD ? "$0 + " : "$0 + (u64)$1 * ", inst),
                        ir_pointer_step(e->kernel, inst));
}

/* Three components load as four, which their alignment keeps inside the padded allocation. */
static const char *vector_of(struct emitter *e, const char *scalar, unsigned width) {
    return width ? arena_format(e->arena, "vec%u<%s>", width == 2 ? 2 : 4, scalar) : scalar;
}

static const char *memory_scalar(struct emitter *e, const struct ir_inst *access) {
    bool is_half = ir_at(e->kernel, access->args[IR_POINTER_ARG])->pointee->dtype == WEFT_F16;
    return is_half ? "u16" : c_type(access->type);
}

static const char *guarded(struct emitter *e, const struct ir_inst *access) {
    bool always = ir_at(e->kernel, access->args[IR_GUARD_ARG])->op == IR_CONSTANT;
    return always ? "" : c_fill(&e->w, "if ($1) ", access);
}

static void write_load(struct emitter *e, ir_value id, const struct ir_inst *inst) {
    const char *type = vector_of(e, memory_scalar(e, inst), inst->width);
    c_line(&e->w, "%s v%u = {}; %sv%u = *(const %s *)v%u;", inst->width ? type : c_type(inst->type),
           id, guarded(e, inst), id, type, inst->args[IR_POINTER_ARG]);
}

static void write_store(struct emitter *e, const struct ir_inst *inst) {
    struct c_writer *w = &e->w;
    const char *scalar = memory_scalar(e, inst), *guard = guarded(e, inst);
    ir_value to = inst->args[IR_POINTER_ARG];
    const ir_value *values =
        inst->width ? ir_at(e->kernel, inst->args[IR_VALUE_ARG])->args : &inst->args[IR_VALUE_ARG];
    const char *parts[4] = {"", "", "", ""};
    for (unsigned i = 0; i < MAX(inst->width, 1); i++)
        parts[i] = arena_format(e->arena, "(%s)%s", scalar, c_value(w, values[i]));
    if (!inst->width)
        c_line(w, "%s*(%s *)v%u = %s;", guard, scalar, to, parts[0]);
    else if (inst->width == 4)
        c_line(w, "%s*(vec4<%s> *)v%u = vec4<%s>{%s, %s, %s, %s};", guard, scalar, to, scalar,
               parts[0], parts[1], parts[2], parts[3]);
    else
        c_line(w, "%s*(vec2<%s> *)v%u = vec2<%s>{%s, %s};", guard, scalar, to, scalar, parts[0],
               parts[1]);
    if (inst->width == 3)
        c_line(w, "%s((%s *)v%u)[2] = %s;", guard, scalar, to, parts[2]);
}

static void write_atomic(struct emitter *e, ir_value id, const struct ir_inst *inst) {
    static const char *const on_bits[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_LOAD] = "*(volatile $T *)$0",
        [IR_ATOMIC_STORE] = "*(volatile $T *)$0 = $2",
        [IR_ATOMIC_EXCHANGE] = "($T)atomicExch(($U *)$0, ($U)$2)",
        [IR_ATOMIC_COMPARE_EXCHANGE] = "($T)atomicCAS(($U *)$0, ($U)$3, ($U)$2)",
        [IR_ATOMIC_ADD] = "($T)atomicAdd(($U *)$0, ($U)$2)",
        [IR_ATOMIC_MIN] = "atomicMin(($T *)$0, $2)",
        [IR_ATOMIC_MAX] = "atomicMax(($T *)$0, $2)",
        [IR_ATOMIC_AND] = "($T)atomicAnd(($U *)$0, ($U)$2)",
        [IR_ATOMIC_OR] = "($T)atomicOr(($U *)$0, ($U)$2)",
        [IR_ATOMIC_XOR] = "($T)atomicXor(($U *)$0, ($U)$2)",
    };
    const char *text = on_bits[inst->immediate];
    if (inst->type == WEFT_F32 && inst->immediate == IR_ATOMIC_ADD)
        text = "atomicAdd(($T *)$0, $2)";
    else if (inst->type == WEFT_F32 && inst->immediate == IR_ATOMIC_EXCHANGE)
        text = "atomicExch(($T *)$0, $2)";
    const char *operation = c_fill(&e->w, text, inst);
    if (inst->immediate == IR_ATOMIC_STORE)
        c_line(&e->w, "%s%s;", guarded(e, inst), operation);
    else
        c_line(&e->w, "%s v%u = 0; %sv%u = %s;", c_type(inst->type), id, guarded(e, inst), id,
               operation);
}

static bool some_finish_early(const struct emitter *e) {
    return e->divergence.divergent[e->divergence.body];
}

/* A vote waits for the threads that the hardware may have let drift apart, and so finds exactly
 * those that have not finished. Under a divergent branch, only those here now can be counted on. */
static const char *active_threads(const struct emitter *e, ir_value id) {
    if (e->divergence.divergent[id])
        return "__activemask()";
    return some_finish_early(e) || ir_workgroup_threads(e->kernel) % SUBGROUP_SIZE
               ? "__ballot_sync(~0u, 1)"
               : "~0u";
}

static void write_combining(struct emitter *e, ir_value id, const struct ir_inst *inst) {
    static const char *const operators[IR_OP_COUNT] = {
        [IR_ADD] = "x + y", [IR_MUL] = "x * y", [IR_MIN] = "min(x, y)", [IR_MAX] = "max(x, y)",
        [IR_AND] = "x & y", [IR_OR] = "x | y",  [IR_XOR] = "x ^ y",
    };
    struct c_writer *w = &e->w;
    enum ir_op op = (enum ir_op)inst->immediate;
    bool wraps = dtype_is_signed(inst->type) && op != IR_MIN && op != IR_MAX;
    const char *type = c_type(inst->type),
               *work = wraps ? c_type(dtype_unsigned(inst->type)) : type;
    c_line(w, "%s v%u = (%s)%s<%s>(a%u, (%s)%s, (%s)%s, [](%s x, %s y) { return %s; });", type, id,
           type, ir_ops[inst->op].name, work, id, work, c_value(w, inst->args[0]), work,
           c_literal(w, inst->type, ir_identity(op, inst->type)), work, work, operators[op]);
}

static void write_subgroup(struct emitter *e, ir_value id, const struct ir_inst *inst) {
    struct c_writer *w = &e->w;
    const char *type = c_type(inst->type), *value = c_value(w, inst->args[0]);
    c_line(w, "u32 a%u = %s;", id, active_threads(e, id));
    if (inst->op == IR_BALLOT)
        c_line(w, "vec4<u32> v%u = {__ballot_sync(a%u, %s), 0, 0, 0};", id, id, value);
    else if (inst->op == IR_FIRST)
        c_line(w, "%s v%u = __shfl_sync(a%u, %s, __ffs(a%u) - 1);", type, id, id, value, id);
    else if (inst->op == IR_SHUFFLE)
        c_line(w, "%s v%u = __shfl_sync(a%u, %s, %s);", type, id, id, value,
               c_value(w, inst->args[1]));
    else
        write_combining(e, id, inst);
}

static const char *expression(struct emitter *e, const struct ir_inst *inst) {
    unsigned immediate = (unsigned)inst->immediate;
    switch (inst->op) {
    case IR_INPUT:
        return input(e, immediate);
    case IR_LENGTH:
        return arena_format(e->arena, "launch.words[%u]", 6 + immediate);
    case IR_GET:
        return arena_format(e->arena, "l%u", immediate);
    case IR_EXTRACT:
        return arena_format(e->arena, "v%u.%c", inst->args[0], "xyzw"[immediate]);
    default:
        return arithmetic(e, inst);
    }
}

static void write_inst(struct emitter *e, ir_value id) {
    struct c_writer *w = &e->w;
    const struct ir_inst *inst = ir_at(e->kernel, id);
    if (ir_is(inst, IR_CONTROL))
        c_control(w, id);
    else if (ir_is(inst, IR_POINTER))
        c_line(w, "char *v%u = %s;", id, pointer(e, inst));
    else if (ir_is(inst, IR_SUBGROUP))
        write_subgroup(e, id, inst);
    else if (inst->op == IR_LOAD)
        write_load(e, id, inst);
    else if (inst->op == IR_STORE)
        write_store(e, inst);
    else if (inst->op == IR_ATOMIC)
        write_atomic(e, id, inst);
    else if (inst->op == IR_SET)
        c_line(w, "l%u = %s;", (unsigned)inst->immediate, c_value(w, inst->args[0]));
    else if (inst->op == IR_BARRIER) /* part of a warp may reach only the first form */
        c_line(w, e->divergence.divergent[id] || some_finish_early(e) ? "__barrier_sync(0);"
                                                                      : "__syncthreads();");
    else if (inst->op > IR_CONSTANT && inst->op != IR_VECTOR)
        c_line(w, "%s v%u = %s;", c_type(inst->type), id, expression(e, inst));
}

const char *emit_cuda(struct arena *arena, const struct ir_kernel *kernel) {
    struct emitter e = {.arena = arena, .kernel = kernel};
    e.divergence = find_divergence(arena, kernel, ACROSS_WORKGROUP);
    c_writer_init(&e.w, arena, kernel, &cuda);
    text_put(&e.w.out, cuda_prelude_text);

    const bool *used = ir_used_variables(arena, kernel);
    LIST_FOR (i, &kernel->variables)
        if (kernel->variables.items[i].space == IR_SPACE_CONSTANT && used[i])
            write_table(&e, i, &kernel->variables.items[i]);
    write_signature(&e);
    declare_variables(&e, used);
    IR_FOR (id, kernel)
        write_inst(&e, id);
    c_line(&e.w, "}");
    return text_string(&e.w.out);
}
