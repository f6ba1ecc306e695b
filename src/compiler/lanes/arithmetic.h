/* The IR's arithmetic on vectors, as functions such as add_f32 and convert_f32_i32. */
#ifndef WEFT_LANES_ARITHMETIC_H
#define WEFT_LANES_ARITHMETIC_H

#ifndef WEFT_LANES_LAUNCH_H
#include "compiler/lanes/launch.h"
#endif
#ifndef WEFT_LANES_VECTORS_H
#include "compiler/lanes/vectors.h"
#endif

#define FLOAT_SUFFIX32 "s"
#define FLOAT_SUFFIX64 "d"
#define LIBM_NAME32(name) __builtin_##name##f
#define LIBM_NAME64(name) __builtin_##name

/* The bodies of functions that set `r`. */
#define BY_LANE(expression)                                                                        \
    EACH_LANE {                                                                                    \
        r[i] = (expression);                                                                       \
    }
#if VECTOR_BYTES > 16
#if VECTOR_BYTES == 64
#define ROUND_NAME "vrndscalep"
#else
#define ROUND_NAME "vroundp"
#endif
#define ROUND(BITS, name, mode)                                                                    \
    __asm__(ROUND_NAME FLOAT_SUFFIX##BITS " $" #mode ", %1, %0" : "=v"(r) : "v"(a))
#define SQUARE_ROOT(BITS) __asm__("vsqrtp" FLOAT_SUFFIX##BITS " %1, %0" : "=v"(r) : "v"(a))
#define MULTIPLY_ADD(BITS)                                                                         \
    __asm__("vfmadd231p" FLOAT_SUFFIX##BITS " %2, %1, %0" : "=v"(r) : "v"(a), "vm"(b), "0"(c))
#else
#define ROUND(BITS, name, mode) BY_LANE(LIBM_NAME##BITS(name)(a[i]))
#define SQUARE_ROOT(BITS) BY_LANE(LIBM_NAME##BITS(sqrt)(a[i]))
#define MULTIPLY_ADD(BITS) BY_LANE(LIBM_NAME##BITS(fma)(a[i], b[i], c[i]))
#endif

/* Each list has rows X(operands, OP, name, operand type, result type, statement that sets r). */
#define EQUALITY_OPS(X, T, BITS)                                                                   \
    X(2, EQ, eq, T, b32, r = NARROW_MASK##BITS(a == b))                                            \
    X(2, NE, ne, T, b32, r = NARROW_MASK##BITS(a != b))

#define ORDER_OPS(X, T, BITS)                                                                      \
    EQUALITY_OPS(X, T, BITS)                                                                       \
    X(2, LT, lt, T, b32, r = NARROW_MASK##BITS(a < b))                                             \
    X(2, LE, le, T, b32, r = NARROW_MASK##BITS(a <= b))

#define LOGIC_OPS(X, T)                                                                            \
    X(2, AND, and, T, T, r = a & b)                                                                \
    X(2, OR, or, T, T, r = a | b)                                                                  \
    X(2, XOR, xor, T, T, r = a ^ b)                                                                \
    X(1, NOT, not, T, T, r = ~a)

#define WRAPPING(T, BITS, x, operator, y) ((v##T)((vu##BITS)(x) operator(vu##BITS)(y)))

/* No processor divides vectors of integers, but the quotient of two doubles truncates to the right
 * one. A compiler that knows the divisor does better by multiplying. */
typedef f64 lane_doubles __attribute__((vector_size(LANES * sizeof(f64))));
#define AS_DOUBLES(x) __builtin_convertvector(x, lane_doubles)
#ifndef __OPTIMIZE__ /* GCC 12 then crashes on converting 16 signed lanes */
#define QUOTIENT32(T) (a / b)
#else
#define QUOTIENT32(T)                                                                              \
    (__builtin_constant_p(b[0]) ? a / b                                                            \
                                : __builtin_convertvector(AS_DOUBLES(a) / AS_DOUBLES(b), v##T))
#endif
#define QUOTIENT64(T) (a / b)

#define INTEGER_OPS(X, T, BITS)                                                                    \
    ORDER_OPS(X, T, BITS)                                                                          \
    LOGIC_OPS(X, T)                                                                                \
    X(2, ADD, add, T, T, r = WRAPPING(T, BITS, a, +, b))                                           \
    X(2, SUB, sub, T, T, r = WRAPPING(T, BITS, a, -, b))                                           \
    X(2, MUL, mul, T, T, r = WRAPPING(T, BITS, a, *, b))                                           \
    X(2, DIV, div, T, T, r = QUOTIENT##BITS(T))                                                    \
    X(2, REM, rem, T, T, r = a - WRAPPING(T, BITS, div_##T(a, b), *, b))                           \
    X(1, NEG, neg, T, T, r = (v##T) - (vu##BITS)a)                                                 \
    X(1, ABS, abs, T, T, r = BLEND(T, BITS, a > 0, a, -(vu##BITS)a))                               \
    X(2, MIN, min, T, T, r = BLEND(T, BITS, a < b, a, b))                                          \
    X(2, MAX, max, T, T, r = BLEND(T, BITS, a > b, a, b))                                          \
    X(2, SHL, shl, T, T, r = WRAPPING(T, BITS, a, <<, b))                                          \
    X(2, SHR, shr, T, T, r = a >> b)                                                               \
    X(1, LEADING_ZEROS, leading_zeros, T, T,                                                       \
      BY_LANE(a[i] ? __builtin_clzll((u##BITS)a[i]) - (64 - (BITS)) : (BITS)))                     \
    X(1, COUNT_ONES, count_ones, T, T, BY_LANE(__builtin_popcountll((u##BITS)a[i])))               \
    X(1, REVERSE_BITS, reverse_bits, T, T, r = (v##T)reversed##BITS((vu##BITS)a))

#define FLOAT_OPS(X, T, BITS)                                                                      \
    ORDER_OPS(X, T, BITS)                                                                          \
    X(2, ADD, add, T, T, r = a + b)                                                                \
    X(2, SUB, sub, T, T, r = a - b)                                                                \
    X(2, MUL, mul, T, T, r = a * b)                                                                \
    X(2, DIV, div, T, T, r = a / b)                                                                \
    X(1, NEG, neg, T, T, r = -a)                                                                   \
    X(1, ABS, abs, T, T, r = (v##T)((vu##BITS)a & (~(u##BITS)0 >> 1)))                             \
    X(2, MIN, min, T, T, r = BLEND(T, BITS, (a < b) | (b != b), a, b))                             \
    X(2, MAX, max, T, T, r = BLEND(T, BITS, (a > b) | (b != b), a, b))                             \
    X(3, FMA, fma, T, T, MULTIPLY_ADD(BITS))                                                       \
    X(1, SQRT, sqrt, T, T, SQUARE_ROOT(BITS))                                                      \
    X(1, RSQRT, rsqrt, T, T, r = 1 / sqrt_##T(a))                                                  \
    X(1, QUICK_RSQRT, quick_rsqrt, T, T, r = rsqrt_##T(a))                                         \
    X(1, RINT, rint, T, T, ROUND(BITS, nearbyint, 8))                                              \
    X(1, FLOOR, floor, T, T, ROUND(BITS, floor, 9))                                                \
    X(1, CEIL, ceil, T, T, ROUND(BITS, ceil, 10))                                                  \
    X(1, TRUNC, trunc, T, T, ROUND(BITS, trunc, 11))

#define CONVERSION(X, FROM, TO)                                                                    \
    X(1, CONVERT, convert_##TO, FROM, TO, r = __builtin_convertvector(a, v##TO))
#define CONVERSIONS(X, A, B) CONVERSION(X, A, B) CONVERSION(X, B, A)
#define CONVERSIONS_WITH_NARROW(X, T)                                                              \
    CONVERSIONS(X, T, i32) CONVERSIONS(X, T, u32) CONVERSIONS(X, T, f32)

#define NARROW_OPS(X)                                                                              \
    EQUALITY_OPS(X, b32, 32)                                                                       \
    LOGIC_OPS(X, b32)                                                                              \
    INTEGER_OPS(X, i32, 32)                                                                        \
    INTEGER_OPS(X, u32, 32)                                                                        \
    FLOAT_OPS(X, f32, 32)                                                                          \
    CONVERSIONS(X, f32, i32)                                                                       \
    CONVERSIONS(X, f32, u32)                                                                       \
    X(1, PACK_HALF, pack_half, f32, u32, r = nearest_halves(a))                                    \
    X(1, UNPACK_HALF, unpack_half, u32, f32, r = widened_halves(a))

#define WIDE_OPS(X)                                                                                \
    INTEGER_OPS(X, i64, 64)                                                                        \
    INTEGER_OPS(X, u64, 64)                                                                        \
    FLOAT_OPS(X, f64, 64)                                                                          \
    CONVERSIONS(X, f64, i64)                                                                       \
    CONVERSIONS(X, f64, u64)                                                                       \
    CONVERSIONS_WITH_NARROW(X, i64)                                                                \
    CONVERSIONS_WITH_NARROW(X, u64)                                                                \
    CONVERSIONS_WITH_NARROW(X, f64)

LANE_INLINE vu32 nearest_halves(vf32 value) {
    vu32 bits = (vu32)value & 0x7fffffff;
    vu32 normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    /* Adding a half leaves a last place of 2^-24, the spacing of f16 subnormals. */
    vu32 small = (vu32)((vf32)bits + 0.5f) - 0x3f000000;
    vu32 large = 0x7c00 | ((vu32)(bits > 0x7f800000) & 0x200);
    vu32 size = BLEND(u32, 32, bits < 113u << 23, small, normal);
    return BLEND(u32, 32, bits >= 143u << 23, large, size) | ((vu32)value >> 16 & 0x8000);
}

LANE_INLINE vf32 widened_halves(vu32 half) {
    vu32 size = half & 0x7fff;
    vu32 normal = (size << 13) + (112u << 23);
    vf32 small = __builtin_convertvector((vi32)size, vf32) * 0x1p-24f;
    vu32 bits = BLEND(u32, 32, size < 0x400, small, normal) | ((vu32)(size >= 0x7c00) & 0x7f800000);
    return (vf32)(bits | (half & 0x8000) << 16);
}

#define DEFINE_FOR_SIZE(BITS)                                                                      \
    LANE_INLINE vu##BITS reversed##BITS(vu##BITS bits) {                                           \
        u##BITS low = ~(u##BITS)0;                                                                 \
        for (unsigned half = (BITS) / 2; half; half /= 2) {                                        \
            low ^= low << half;                                                                    \
            bits = (bits >> half & low) | (bits & low) << half;                                    \
        }                                                                                          \
        return bits;                                                                               \
    }                                                                                              \
    LANE_INLINE vu##BITS select##BITS(vb32 mask, vu##BITS a, vu##BITS b) {                         \
        return BLEND(u##BITS, BITS, WIDEN_MASK##BITS(mask), a, b);                                 \
    }

#define PARAMETERS1(T) v##T a
#define PARAMETERS2(T) v##T a, v##T b
#define PARAMETERS3(T) v##T a, v##T b, v##T c
#define DEFINE_OP(operands, OP, name, T, RESULT, statement)                                        \
    LANE_INLINE v##RESULT name##_##T(PARAMETERS##operands(T)) {                                    \
        v##RESULT r = {0};                                                                         \
        statement;                                                                                 \
        return r;                                                                                  \
    }

/* A vector function takes a whole register, so a half-width vector goes in twice. */
#define DEFINE_CALLS(T)                                                                            \
    typedef T whole_##T __attribute__((vector_size(VECTOR_BYTES)));                                \
    typedef union {                                                                                \
        v##T parts[2];                                                                             \
        whole_##T whole;                                                                           \
    } padded_##T;                                                                                  \
    LANE_HELPER v##T call_scalars_##T(const struct lane_function *f, int operands, v##T a,         \
                                      v##T b) {                                                    \
        v##T r = a;                                                                                \
        BY_LANE(operands == 1 ? ((T(*)(T))f->scalar)(a[i]) : ((T(*)(T, T))f->scalar)(a[i], b[i]))  \
        return r;                                                                                  \
    }                                                                                              \
    LANE_INLINE v##T call_##T(const struct lane_function *f, int operands, v##T a, v##T b) {       \
        if (!f->vector)                                                                            \
            return call_scalars_##T(f, operands, a, b);                                            \
        padded_##T x = {{a, a}}, y = {{b, b}};                                                     \
        x.whole = operands == 1                                                                    \
                      ? ((whole_##T(*)(whole_##T))f->vector)(x.whole)                              \
                      : ((whole_##T(*)(whole_##T, whole_##T))f->vector)(x.whole, y.whole);         \
        return x.parts[0];                                                                         \
    }

DEFINE_FOR_SIZE(32)
DEFINE_CALLS(f32)
NARROW_OPS(DEFINE_OP)
#if LANES_WIDE
DEFINE_FOR_SIZE(64)
DEFINE_CALLS(f64)
WIDE_OPS(DEFINE_OP)
#endif

#endif
