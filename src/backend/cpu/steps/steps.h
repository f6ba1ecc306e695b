/* The interpreter's vector steps. Each .c file beside this one names its FIND_STEP, and is compiled
 * for one instruction set and one LANES_WIDE. */
#include "backend/cpu/machine.h"
#include "compiler/lanes/access.h"
#include "compiler/lanes/arithmetic.h"

#include <string.h>

#define DTYPE_b32 WEFT_BOOL
#define DTYPE_i32 WEFT_I32
#define DTYPE_u32 WEFT_U32
#define DTYPE_f32 WEFT_F32
#define DTYPE_i64 WEFT_I64
#define DTYPE_u64 WEFT_U64
#define DTYPE_f64 WEFT_F64

_Static_assert((int)ATOMIC_xor == IR_ATOMIC_XOR && (int)ATOMIC_add == IR_ATOMIC_ADD &&
                   (int)ATOMIC_compare_exchange == IR_ATOMIC_COMPARE_EXCHANGE,
               "an atomic's kind passes from one enumeration to the other");

#define STEP(name) static const struct step *name(const struct step *step, struct machine *m)

/* Walks an operand a vector at a time. On a uniform one it stays put. */
struct cursor {
    const char *at;
    size_t stride;
};

LANE_INLINE struct cursor cursor(const struct step *step, const struct machine *m, unsigned arg,
                                 size_t vector_size) {
    return (struct cursor){m->regs[step->args[arg]].at, step->varies[arg] * vector_size};
}

LANE_INLINE const char *advance(struct cursor *cursor) {
    const char *at = cursor->at;
    cursor->at += cursor->stride;
    return at;
}

#define OPERAND(name, arg, T) struct cursor name = cursor(step, m, arg, sizeof(v##T))
#define NEXT(name, T) read_##T(advance(&(name)))

LANE_INLINE size_t result_lanes(const struct step *step, const struct machine *m) {
    return step->varying ? m->lanes : VECTOR_BYTES / 4;
}

/* Take the operands' cursors first: the result may have the register of one. */
#define FILL_RESULT(T, expression)                                                                 \
    char *to = claim(m, step->result);                                                             \
    const char *end = to + result_lanes(step, m) * sizeof(T);                                      \
    _Pragma("GCC unroll 4") for (; to < end; to += sizeof(v##T)) write_##T(to, expression)

#define OPERANDS1(T) OPERAND(a, 0, T)
#define OPERANDS2(T) OPERANDS1(T), b = cursor(step, m, 1, sizeof(v##T))
#define OPERANDS3(T) OPERANDS2(T), c = cursor(step, m, 2, sizeof(v##T))
#define ARGUMENTS1(T) NEXT(a, T)
#define ARGUMENTS2(T) NEXT(a, T), NEXT(b, T)
#define ARGUMENTS3(T) NEXT(a, T), NEXT(b, T), NEXT(c, T)

#define DEFINE_STEP(operands, OP, name, T, RESULT, statement)                                      \
    STEP(step_##name##_##T) {                                                                      \
        OPERANDS##operands(T);                                                                     \
        FILL_RESULT(RESULT, name##_##T(ARGUMENTS##operands(T)));                                   \
        return step + 1;                                                                           \
    }

LANE_INLINE u32 uniform_word(const struct step *step, const struct machine *m, unsigned arg) {
    return peek32(m->regs[step->args[arg]].at);
}

LANE_INLINE char *memory_of(const struct step *step, const struct machine *m) {
    return step->in_scratch ? m->scratch : m->launch->memory[step->variable];
}

LANE_INLINE bool guard_is_whole(const struct step *step, const struct machine *m) {
    return m->regs[step->args[IR_GUARD_ARG]].at == m->all_true ||
           (!step->varies[IR_GUARD_ARG] && uniform_word(step, m, IR_GUARD_ARG));
}

#define DEFINE_ACCESS_STEPS(BITS, V)                                                               \
    STEP(step_load_scalar##BITS) {                                                                 \
        u##BITS value = uniform_word(step, m, IR_GUARD_ARG)                                        \
                            ? peek##BITS(memory_of(step, m) + uniform_word(step, m, 0))            \
                            : 0;                                                                   \
        write_##V(claim(m, step->result), splat_##V(value));                                       \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_store_scalar##BITS) {                                                                \
        if (uniform_word(step, m, IR_GUARD_ARG))                                                   \
            poke##BITS(memory_of(step, m) + uniform_word(step, m, 0),                              \
                       (u##BITS)read_##V(m->regs[step->args[IR_VALUE_ARG]].at)[0]);                \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_load_strided##BITS) {                                                                \
        const char *base = memory_of(step, m);                                                     \
        u32 offset = uniform_word(step, m, 0), stride = (u32)step->detail;                         \
        bool whole = guard_is_whole(step, m);                                                      \
        if (whole && stride == sizeof(V) && (BITS) == 8 * sizeof(V) && step->in_place) {           \
            m->regs[step->result].at = base + offset;                                              \
            return step + 1;                                                                       \
        }                                                                                          \
        OPERAND(guard, IR_GUARD_ARG, b32);                                                         \
        char *to = claim(m, step->result);                                                         \
        for (u32 lane = 0, lanes = m->lanes; lane < lanes; lane += LANES, to += sizeof(v##V)) {    \
            vb32 mask = NEXT(guard, b32);                                                          \
            write_##V(to, load##BITS(base, offset + lane * stride, stride, mask,                   \
                                     whole || all_lanes(mask)));                                   \
        }                                                                                          \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_store_strided##BITS) {                                                               \
        char *base = memory_of(step, m);                                                           \
        u32 offset = uniform_word(step, m, 0), stride = (u32)step->detail;                         \
        bool whole = guard_is_whole(step, m);                                                      \
        OPERAND(guard, IR_GUARD_ARG, b32);                                                         \
        OPERAND(value, IR_VALUE_ARG, V);                                                           \
        if (whole && stride == sizeof(V) && (BITS) == 8 * sizeof(V) && value.stride &&             \
            !step->in_scratch && m->launch->streamed[step->variable] &&                            \
            stream(base + offset, value.at, m->lanes * stride))                                    \
            return step + 1;                                                                       \
        for (u32 lane = 0, lanes = m->lanes; lane < lanes; lane += LANES) {                        \
            vb32 mask = NEXT(guard, b32);                                                          \
            v##V values = NEXT(value, V);                                                          \
            if (whole || any_lane(mask))                                                           \
                store##BITS(base, offset + lane * stride, stride, mask, whole || all_lanes(mask),  \
                            values);                                                               \
        }                                                                                          \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_load_scattered##BITS) {                                                              \
        const char *base = memory_of(step, m);                                                     \
        OPERAND(offsets, 0, u32);                                                                  \
        OPERAND(guard, IR_GUARD_ARG, b32);                                                         \
        FILL_RESULT(V, gather##BITS(base, NEXT(offsets, u32), NEXT(guard, b32)));                  \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_store_scattered##BITS) {                                                             \
        char *base = memory_of(step, m);                                                           \
        OPERAND(offsets, 0, u32);                                                                  \
        OPERAND(guard, IR_GUARD_ARG, b32);                                                         \
        OPERAND(value, IR_VALUE_ARG, V);                                                           \
        for (u32 lane = 0, lanes = m->lanes; lane < lanes; lane += LANES)                          \
            scatter##BITS(base, NEXT(offsets, u32), NEXT(guard, b32), NEXT(value, V));             \
        return step + 1;                                                                           \
    }                                                                                              \
    static step_function *find_access##BITS(struct step_query query) {                             \
        bool loads = query.op == IR_LOAD;                                                          \
        if (query.form == ACCESS_SCALAR)                                                           \
            return loads ? step_load_scalar##BITS : step_store_scalar##BITS;                       \
        if (query.form == ACCESS_STRIDED)                                                          \
            return loads ? step_load_strided##BITS : step_store_strided##BITS;                     \
        return loads ? step_load_scattered##BITS : step_store_scattered##BITS;                     \
    }

/* An operand that the kind lacks is register 0, which holds zeros. */
#define DEFINE_ATOMIC_STEP(T, V)                                                                   \
    STEP(step_atomic_##T) {                                                                        \
        char *base = memory_of(step, m);                                                           \
        OPERAND(offsets, 0, u32);                                                                  \
        OPERAND(guard, IR_GUARD_ARG, b32);                                                         \
        OPERAND(value, IR_VALUE_ARG, V);                                                           \
        OPERAND(expected, IR_EXPECTED_ARG, V);                                                     \
        FILL_RESULT(V, atomic_##T((enum lane_atomic)step->detail, !step->in_scratch, base,         \
                                  NEXT(offsets, u32), NEXT(guard, b32), NEXT(value, V),            \
                                  NEXT(expected, V)));                                             \
        return step + 1;                                                                           \
    }

#define DEFINE_STEPS_FOR_SIZE(BITS)                                                                \
    STEP(step_select##BITS) {                                                                      \
        OPERAND(mask, 0, b32);                                                                     \
        OPERAND(a, 1, u##BITS);                                                                    \
        OPERAND(b, 2, u##BITS);                                                                    \
        FILL_RESULT(u##BITS, select##BITS(NEXT(mask, b32), NEXT(a, u##BITS), NEXT(b, u##BITS)));   \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_set##BITS) {                                                                         \
        struct reg *from = &m->regs[step->args[0]], *local = &m->regs[step->result];               \
        if (from->at == m->all_true || from->at == m->all_false) {                                 \
            local->at = from->at;                                                                  \
        } else if (step->in_place && from->at == from->home) {                                     \
            char *vacated = local->home;                                                           \
            local->at = local->home = from->home;                                                  \
            from->home = vacated;                                                                  \
        } else {                                                                                   \
            OPERAND(a, 0, u##BITS);                                                                \
            FILL_RESULT(u##BITS, NEXT(a, u##BITS));                                                \
        }                                                                                          \
        return step + 1;                                                                           \
    }                                                                                              \
    STEP(step_call##BITS) {                                                                        \
        const struct lane_function function = m->launch->math[step->detail];                       \
        int operands = step->args[1] ? 2 : 1;                                                      \
        OPERANDS2(f##BITS);                                                                        \
        FILL_RESULT(f##BITS, call_f##BITS(&function, operands, ARGUMENTS2(f##BITS)));              \
        return step + 1;                                                                           \
    }

#define KEY(op, operand, result) (((op)*DTYPE_COUNT + (operand)) * DTYPE_COUNT + (result))
#define FIND_ARITHMETIC(operands, OP, name, T, RESULT, statement)                                  \
    case KEY(IR_##OP, DTYPE_##T, DTYPE_##RESULT):                                                  \
        return step_##name##_##T;
#define FIND_ATOMIC(T)                                                                             \
    case KEY(IR_ATOMIC, DTYPE_##T, DTYPE_##T):                                                     \
        return step_atomic_##T;
#define FIND_FOR_SIZE(BITS)                                                                        \
    case KEY(IR_SELECT, WEFT_U##BITS, WEFT_U##BITS):                                               \
        return step_select##BITS;                                                                  \
    case KEY(IR_SET, WEFT_U##BITS, WEFT_U##BITS):                                                  \
        return step_set##BITS;                                                                     \
    case KEY(IR_SIN, WEFT_F##BITS, WEFT_F##BITS):                                                  \
        return step_call##BITS;
#define FIND_ACCESS(BITS)                                                                          \
    case KEY(IR_LOAD, WEFT_U##BITS, WEFT_U##BITS):                                                 \
    case KEY(IR_STORE, WEFT_U##BITS, WEFT_U##BITS):                                                \
        return find_access##BITS(query);

#if LANES_WIDE

WIDE_OPS(DEFINE_STEP)
DEFINE_STEPS_FOR_SIZE(64)
DEFINE_ACCESS_STEPS(64, u64)
DEFINE_ATOMIC_STEP(i64, u64)
DEFINE_ATOMIC_STEP(u64, u64)

#define FIND_ALL                                                                                   \
    WIDE_OPS(FIND_ARITHMETIC) FIND_FOR_SIZE(64) FIND_ACCESS(64) FIND_ATOMIC(i64) FIND_ATOMIC(u64)

static step_function *find_gang_step(struct step_query query) {
    (void)query;
    return NULL;
}

#else

NARROW_OPS(DEFINE_STEP)
DEFINE_STEPS_FOR_SIZE(32)
DEFINE_ACCESS_STEPS(8, u32)
DEFINE_ACCESS_STEPS(16, u32)
DEFINE_ACCESS_STEPS(32, u32)
DEFINE_ATOMIC_STEP(i32, u32)
DEFINE_ATOMIC_STEP(u32, u32)
DEFINE_ATOMIC_STEP(f32, u32)

#define FIND_ALL                                                                                   \
    NARROW_OPS(FIND_ARITHMETIC)                                                                    \
    FIND_FOR_SIZE(32)                                                                              \
    FIND_ACCESS(8)                                                                                 \
    FIND_ACCESS(16) FIND_ACCESS(32) FIND_ATOMIC(i32) FIND_ATOMIC(u32) FIND_ATOMIC(f32)

#include "backend/cpu/steps/gang_steps.h"

#endif

step_function *FIND_STEP(struct step_query query) {
    step_function *special = find_gang_step(query);
    if (special)
        return special;
    switch (KEY(query.op, query.operand, query.result)) {
        FIND_ALL
    default:
        return NULL;
    }
}
