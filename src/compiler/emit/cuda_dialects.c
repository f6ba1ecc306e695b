/* CUDA C++, and HIP, which follows it closely. */
#include "compiler/compiler.h"
#include "compiler/emit/gpu_dialect.h"

extern const char cuda_prelude_text[], hip_prelude_text[];

static const struct c_spelling shared_spellings[] = {
    {IR_DIV, C_F32, "$0 * quick_reciprocal($1)", C_RELAXED},
    {IR_SQRT, C_F32, "quick_sqrt($0)", C_RELAXED},
    {IR_RSQRT, C_F32, "quick_rsqrt($0)", C_RELAXED},
    {IR_QUICK_RSQRT, C_F32, "quick_rsqrt($0)"},
    {IR_QUICK_RSQRT, C_F64, "rsqrt($0)"},
    {IR_SIN, C_F32, "quick_sin($0)", C_RELAXED},
    {IR_COS, C_F32, "quick_cos($0)", C_RELAXED},
    {IR_TAN, C_F32, "quick_sin($0) * quick_reciprocal(quick_cos($0))", C_RELAXED},
    {IR_EXP, C_F32, "quick_exp2($0 * 1.442695f)", C_RELAXED},
    {IR_EXP2, C_F32, "quick_exp2($0)", C_RELAXED},
    {IR_LOG, C_F32, "quick_log2($0) * 0.6931472f", C_RELAXED},
    {IR_LOG2, C_F32, "quick_log2($0)", C_RELAXED},
    {IR_POW, C_F32, "quick_exp2($1 * quick_log2($0))", C_RELAXED},
    /* CUDA's rounds the greatest float up to infinity, however small the other side is. */
    {IR_HYPOT, C_F64, "fmin(hypot($0, $1), fabs($0) + fabs($1))"},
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

/* The _rn intrinsics are never contracted. */
static const struct c_spelling cuda_spellings[] = {
    {IR_ADD, C_F32, "__fadd_rn($0, $1)", C_PRECISE},
    {IR_SUB, C_F32, "__fsub_rn($0, $1)", C_PRECISE},
    {IR_MUL, C_F32, "__fmul_rn($0, $1)", C_PRECISE},
    {IR_ADD, C_F64, "__dadd_rn($0, $1)", C_PRECISE},
    {IR_SUB, C_F64, "__dsub_rn($0, $1)", C_PRECISE},
    {IR_MUL, C_F64, "__dmul_rn($0, $1)", C_PRECISE},
};

static const struct c_spelling hip_spellings[] = {
    {IR_SQRT, C_F32, "exact_sqrt($0)", C_PRECISE},
};

static const struct c_spelling cuda_atomics[] = {
    {IR_ATOMIC_LOAD, C_ANY, "*(volatile $T *)$0"},
    {IR_ATOMIC_STORE, C_ANY, "*(volatile $T *)$0 = $2"},
    {IR_ATOMIC_EXCHANGE, C_F32, "atomicExch(($T *)$0, $2)"},
    {IR_ATOMIC_EXCHANGE, C_ANY, "($T)atomicExch(($U *)$0, ($U)$2)"},
    {IR_ATOMIC_COMPARE_EXCHANGE, C_ANY, "($T)atomicCAS(($U *)$0, ($U)$3, ($U)$2)"},
    {IR_ATOMIC_ADD, C_F32, "atomicAdd(($T *)$0, $2)"},
    {IR_ATOMIC_ADD, C_ANY, "($T)atomicAdd(($U *)$0, ($U)$2)"},
    {IR_ATOMIC_MIN, C_ANY, "atomicMin(($T *)$0, $2)"},
    {IR_ATOMIC_MAX, C_ANY, "atomicMax(($T *)$0, $2)"},
    {IR_ATOMIC_AND, C_ANY, "($T)atomicAnd(($U *)$0, ($U)$2)"},
    {IR_ATOMIC_OR, C_ANY, "($T)atomicOr(($U *)$0, ($U)$2)"},
    {IR_ATOMIC_XOR, C_ANY, "($T)atomicXor(($U *)$0, ($U)$2)"},
};

/* The compiler's own, since not every release of HIP has CUDA's functions for every type. */
static const struct c_spelling hip_atomics[] = {
    {IR_ATOMIC_LOAD, C_ANY, "__hip_atomic_load(($T *)$0, RELAXED)"},
    {IR_ATOMIC_STORE, C_ANY, "__hip_atomic_store(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_EXCHANGE, C_ANY, "__hip_atomic_exchange(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_COMPARE_EXCHANGE, C_ANY, "compare_exchange<$T>(($T *)$0, $3, $2)"},
    {IR_ATOMIC_ADD, C_ANY, "__hip_atomic_fetch_add(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_MIN, C_ANY, "__hip_atomic_fetch_min(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_MAX, C_ANY, "__hip_atomic_fetch_max(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_AND, C_ANY, "__hip_atomic_fetch_and(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_OR, C_ANY, "__hip_atomic_fetch_or(($T *)$0, $2, RELAXED)"},
    {IR_ATOMIC_XOR, C_ANY, "__hip_atomic_fetch_xor(($T *)$0, $2, RELAXED)"},
};

/* clang-format off */
#define SHARED_MEMBERS                                                                             \
    .library_call = "$N$f",                                                                        \
    .head = "extern \"C\" __global__ void __launch_bounds__($0) $1",                               \
    .buffer = "$0char *$1$2",                                                                      \
    .unaliased = "__restrict__ ",                                                                  \
    .local_index = "threadIdx.x",                                                                  \
    .group_id = {"blockIdx.x", "blockIdx.y", "blockIdx.z"},                                        \
    .storage = "bytes<$1> $0",                                                                     \
    .table = "static __device__ const bytes<$1> $0 = {{$2}}",                                      \
    .shared = "__shared__ ",                                                                       \
    .vector = "vec$1<$0>",                                                                         \
    .make_vector = "$0{$1}",                                                                       \
    .zero = "{}",                                                                                  \
    .barrier = "__syncthreads()",                                                                  \
    .storage_barrier = "__syncthreads()",                                                          \
    .masks_lanes = true,                                                                           \
    .ballot = "{lanes_ballot($0, $1), 0, 0, 0}",                                                   \
    .first = "lanes_read($0, $1, __ffs($0) - 1)",                                                  \
    .shuffle = "lanes_read($0, $1, $2)",                                                           \
    .combine = "$2<$4>($0, $1, $5, []($4 x, $4 y) { return $6; })"
/* clang-format on */

const struct gpu_dialect cuda_dialect = {
    SHARED_MEMBERS,
    .prelude = cuda_prelude_text,
    .c = {C_SPELLINGS(cuda_spellings), C_SPELLINGS(shared_spellings)},
    .by_value = "const __grid_constant__ bytes<$1> $0",
    .static_shared_limit = CUDA_STATIC_SHARED_LIMIT,
    .atomics = C_SPELLINGS(cuda_atomics),
    .partial_barrier = "__barrier_sync(0)", /* the only form that part of a warp may reach */
};

const struct gpu_dialect hip_dialect = {
    SHARED_MEMBERS,
    .prelude = hip_prelude_text,
    .no_contraction = "#pragma clang fp contract(off)",
    .c = {C_SPELLINGS(hip_spellings), C_SPELLINGS(shared_spellings)},
    .by_value = "const bytes<$1> $0",
    .atomics = C_SPELLINGS(hip_atomics),
    /* The hardware counts whole wavefronts, and only those that have not ended. */
    .partial_barrier = "__syncthreads()",
};
