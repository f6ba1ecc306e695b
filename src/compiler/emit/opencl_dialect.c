/* OpenCL C. */
#include "compiler/emit/gpu_dialect.h"

extern const char opencl_prelude_text[];

static const struct c_spelling spellings[] = {
    {IR_SQRT, C_F32, "QUICK(sqrt)($0)", C_RELAXED},
    {IR_RSQRT, C_F32, "QUICK(rsqrt)($0)", C_RELAXED},
    {IR_QUICK_RSQRT, C_F32, "QUICK(rsqrt)($0)"},
    {IR_QUICK_RSQRT, C_F64, "rsqrt($0)"},
    {IR_SIN, C_F32, "QUICK(sin)($0)", C_RELAXED},
    {IR_COS, C_F32, "QUICK(cos)($0)", C_RELAXED},
    {IR_EXP, C_F32, "QUICK(exp)($0)", C_RELAXED},
    {IR_EXP2, C_F32, "QUICK(exp2)($0)", C_RELAXED},
    {IR_LOG, C_F32, "QUICK(log)($0)", C_RELAXED},
    {IR_LOG2, C_F32, "QUICK(log2)($0)", C_RELAXED},
    {IR_POW, C_F32, "QUICK(exp2)($1 * QUICK(log2)($0))", C_RELAXED},
    /* OpenCL lets tanh stay short of 1, and PoCL's does. */
    {IR_TANH, C_FLOATS, "fabs($0) > 20 ? copysign(($T)1, $0) : tanh($0)"},
    {IR_ABS, C_FLOATS, "fabs($0)"},
    {IR_MIN, C_FLOATS, "fmin($0, $1)"},
    {IR_MAX, C_FLOATS, "fmax($0, $1)"},
    {IR_LEADING_ZEROS, C_INTEGERS, "($T)clz(($U)$0)"},
    {IR_COUNT_ONES, C_INTEGERS, "($T)popcount(($U)$0)"},
    {IR_REVERSE_BITS, C_INTEGERS, "($T)reverse_$U(($U)$0)"},
    {IR_PACK_HALF, C_ANY, "pack_half($0)"},
    {IR_UNPACK_HALF, C_ANY, "unpack_half($0)"},
};

/* The functions for 64 bits come from extensions, under another prefix. */
/* clang-format off */
#define ON_INTEGERS(kind, name, operands)                                                          \
    {kind, C_32_BIT_INTEGERS, "atomic_" name "((volatile $S$T *)$0, " operands ")"},               \
    {kind, C_64_BIT_INTEGERS, "atom_" name "((volatile $S$T *)$0, " operands ")"}
/* clang-format on */

/* OpenCL 1.2 has no atomic load or store, and a volatile access need not leave the cache. */
static const struct c_spelling atomics[] = {
    ON_INTEGERS(IR_ATOMIC_LOAD, "add", "($T)0"),
    ON_INTEGERS(IR_ATOMIC_STORE, "xchg", "$2"),
    ON_INTEGERS(IR_ATOMIC_EXCHANGE, "xchg", "$2"),
    ON_INTEGERS(IR_ATOMIC_COMPARE_EXCHANGE, "cmpxchg", "$3, $2"),
    ON_INTEGERS(IR_ATOMIC_ADD, "add", "$2"),
    ON_INTEGERS(IR_ATOMIC_MIN, "min", "$2"),
    ON_INTEGERS(IR_ATOMIC_MAX, "max", "$2"),
    ON_INTEGERS(IR_ATOMIC_AND, "and", "$2"),
    ON_INTEGERS(IR_ATOMIC_OR, "or", "$2"),
    ON_INTEGERS(IR_ATOMIC_XOR, "xor", "$2"),
    {IR_ATOMIC_LOAD, C_F32, "as_float(atomic_add((volatile $Su32 *)$0, 0u))"},
    {IR_ATOMIC_STORE, C_F32, "atomic_xchg((volatile $Sf32 *)$0, $2)"},
    {IR_ATOMIC_EXCHANGE, C_F32, "atomic_xchg((volatile $Sf32 *)$0, $2)"},
    {IR_ATOMIC_ADD, C_F32, "add_f32$S((volatile $Su32 *)$0, $2)"},
};

const struct gpu_dialect opencl_dialect = {
    .prelude = opencl_prelude_text,
    .no_contraction = "#pragma OPENCL FP_CONTRACT OFF",
    .c.own = C_SPELLINGS(spellings),
    /* Uniforms are global, since a kernel may have as few as 8 constant arguments. */
    .c.spaces = {[IR_SPACE_STORAGE] = "__global ",
                 [IR_SPACE_UNIFORM] = "__global ",
                 [IR_SPACE_WORKGROUP] = "__local ",
                 [IR_SPACE_CONSTANT] = "__constant "},
    .library_call = "$N",

    .head = "__kernel __attribute__((reqd_work_group_size($0, 1, 1))) void $1",
    .buffer = "__global $0char *$1$2",
    .by_value = "const struct $0_value $0",
    .by_value_type = "struct $0_value { u32x4 at[$1 / 16]; }",
    .unaliased = "restrict ",
    .takes_offsets = true,
    .local_index = "(u32)get_local_id(0)",
    .group_id = {"(u32)get_group_id(0)", "(u32)get_group_id(1)", "(u32)get_group_id(2)"},
    .subgroup_inputs = {"get_sub_group_local_id()", "get_max_sub_group_size()",
                        "get_sub_group_id()", "get_num_sub_groups()"},

    .storage = "uchar $0[$1] __attribute__((aligned(16)))",
    .table = "__constant uchar $0[$1] __attribute__((aligned(16))) = {$2}",
    .shared = "__local ",
    .vector = "$0x$1",
    .make_vector = "($0)($1)",
    .zero = "0",
    .atomics = C_SPELLINGS(atomics),

    .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
    .storage_barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",

    .ballot = "sub_group_ballot($1)",
    .first = "sub_group_broadcast_first($1)",
    .shuffle = "sub_group_shuffle($1, $2)",
    .combine = "lanes_$2($3)($1)",
};
