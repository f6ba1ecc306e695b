/* Loads, stores and atomics of a vector's lanes, each under a mask. A lane that is off touches no
 * memory and loads zero. Values of 8 and 16 bits travel in the low bits of a u32. */
#ifndef WEFT_LANES_ACCESS_H
#define WEFT_LANES_ACCESS_H

#ifndef WEFT_LANES_VECTORS_H
#include "compiler/lanes/vectors.h"
#endif

#define EACH_ACTIVE(i, mask)                                                                       \
    for (u32 left = mask_bits(mask), i; left && ((i) = (u32)__builtin_ctz(left), 1);               \
         left &= left - 1)

/* Offsets wrap, so the first lane's can lie just before the buffer when that lane is off. No
 * binding comes this close to 4 GiB. */
LANE_INLINE char *first_lane_at(const char *base, u32 offset) {
    enum { BEFORE = 1 << 16 };
    return (char *)((__UINTPTR_TYPE__)base + (u32)(offset + BEFORE) - BEFORE);
}

#define DEFINE_BY_LANE(BITS, V)                                                                    \
    LANE_INLINE u##BITS peek##BITS(const char *from) {                                             \
        u##BITS value;                                                                             \
        __builtin_memcpy(&value, from, sizeof value);                                              \
        return value;                                                                              \
    }                                                                                              \
    LANE_INLINE void poke##BITS(char *to, u##BITS value) {                                         \
        __builtin_memcpy(to, &value, sizeof value);                                                \
    }                                                                                              \
    LANE_HELPER v##V gather_by_lane##BITS(const char *base, vu32 offsets, vb32 mask) {             \
        v##V r = {0};                                                                              \
        EACH_ACTIVE(i, mask) {                                                                     \
            r[i] = peek##BITS(base + offsets[i]);                                                  \
        }                                                                                          \
        return r;                                                                                  \
    }                                                                                              \
    LANE_HELPER void scatter_by_lane##BITS(char *base, vu32 offsets, vb32 mask, v##V value) {      \
        EACH_ACTIVE(i, mask) {                                                                     \
            poke##BITS(base + offsets[i], (u##BITS)value[i]);                                      \
        }                                                                                          \
    }

#define DEFINE_MASKED_BY_LANE(BITS, V)                                                             \
    LANE_INLINE v##V gather_masked##BITS(const char *base, vu32 offsets, vb32 mask) {              \
        return gather_by_lane##BITS(base, offsets, mask);                                          \
    }                                                                                              \
    LANE_INLINE v##V load_masked##BITS(const char *base, u32 offset, vb32 mask) {                  \
        return gather_by_lane##BITS(base, offset + LANE_IDS * ((BITS) / 8), mask);                 \
    }                                                                                              \
    LANE_INLINE void store_masked##BITS(char *base, u32 offset, vb32 mask, v##V value) {           \
        scatter_by_lane##BITS(base, offset + LANE_IDS * ((BITS) / 8), mask, value);                \
    }

#if VECTOR_BYTES == 64
#define MACHINE_MASK(BITS, mask) u16 on = (u16)mask_bits(mask)
#define GATHER(BITS, size) "vpgatherd" size " (%2, %3), %0%{%1%}" : "+&v"(r), "+Yk"(on)
#define LOAD_MASKED(BITS, size) "vmovdqu" #BITS " (%1), %0%{%2%}%{z%}" : "=v"(r) : "r"(at), "Yk"(on)
#define STORE_MASKED(BITS, size) "vmovdqu" #BITS " %0, (%1)%{%2%}" : : "v"(value), "r"(at), "Yk"(on)
#else
#define MACHINE_MASK(BITS, mask) vi##BITS on = WIDEN_MASK##BITS(mask)
#define GATHER(BITS, size) "vpgatherd" size " %1, (%2, %3), %0" : "+&x"(r), "+&x"(on)
#define LOAD_MASKED(BITS, size) "vpmaskmov" size " (%1), %2, %0" : "=x"(r) : "r"(at), "x"(on)
#define STORE_MASKED(BITS, size) "vpmaskmov" size " %0, %2, (%1)" : : "x"(value), "r"(at), "x"(on)
#endif

/* A gather's offsets are signed, so it counts from the middle of their range. The loads are
 * volatile because GCC would hoist them out of a loop, clobber or not. */
#define DEFINE_MASKED_BY_MACHINE(BITS, V, size)                                                    \
    LANE_INLINE v##V gather_masked##BITS(const char *base, vu32 offsets, vb32 mask) {              \
        v##V r = {0};                                                                              \
        MACHINE_MASK(BITS, mask);                                                                  \
        __asm__ volatile(GATHER(BITS, size)                                                        \
                         : "r"((__UINTPTR_TYPE__)base + 0x80000000u), "v"(offsets ^ 0x80000000u)   \
                         : "memory");                                                              \
        return r;                                                                                  \
    }                                                                                              \
    LANE_INLINE v##V load_masked##BITS(const char *base, u32 offset, vb32 mask) {                  \
        v##V r;                                                                                    \
        const char *at = first_lane_at(base, offset);                                              \
        MACHINE_MASK(BITS, mask);                                                                  \
        __asm__ volatile(LOAD_MASKED(BITS, size) : "memory");                                      \
        return r;                                                                                  \
    }                                                                                              \
    LANE_INLINE void store_masked##BITS(char *base, u32 offset, vb32 mask, v##V value) {           \
        char *at = first_lane_at(base, offset);                                                    \
        MACHINE_MASK(BITS, mask);                                                                  \
        __asm__ volatile(STORE_MASKED(BITS, size) : "memory");                                     \
    }

/* load and store take lanes `stride` bytes apart; `whole` says that all of them are on. gather and
 * scatter look for neighbouring or equal offsets that the compiler could not foresee. */
#define DEFINE_ACCESS(BITS, V)                                                                     \
    typedef u##BITS packed##BITS __attribute__((vector_size(LANES * (BITS) / 8)));                 \
    LANE_INLINE v##V load##BITS(const char *base, u32 offset, u32 stride, vb32 mask, b32 whole) {  \
        if (__builtin_expect(!whole, 0))                                                           \
            return stride == (BITS) / 8                                                            \
                       ? load_masked##BITS(base, offset, mask)                                     \
                       : gather_masked##BITS(base, offset + LANE_IDS * stride, mask);              \
        const char *at = base + offset;                                                            \
        packed##BITS r;                                                                            \
        if (stride == (BITS) / 8)                                                                  \
            __builtin_memcpy(&r, at, sizeof r);                                                    \
        else                                                                                       \
            r = (packed##BITS){FOR_LANE_NUMBERS(PEEK_STRIDED, BITS)};                              \
        return WIDEN_PACKED##BITS(r);                                                              \
    }                                                                                              \
    LANE_INLINE void store##BITS(char *base, u32 offset, u32 stride, vb32 mask, b32 whole,         \
                                 v##V value) {                                                     \
        packed##BITS packed = NARROW_PACKED##BITS(value);                                          \
        if (__builtin_expect(whole, 1) && stride == (BITS) / 8)                                    \
            __builtin_memcpy(base + offset, &packed, sizeof packed);                               \
        else if (whole)                                                                            \
            FOR_LANE_NUMBERS(POKE_STRIDED, BITS);                                                  \
        else if (stride == (BITS) / 8)                                                             \
            store_masked##BITS(base, offset, mask, value);                                         \
        else                                                                                       \
            scatter_by_lane##BITS(base, offset + LANE_IDS * stride, mask, value);                  \
    }                                                                                              \
    LANE_HELPER v##V gather##BITS(const char *base, vu32 offsets, vb32 mask) {                     \
        vu32 from_first = offsets - offsets[0];                                                    \
        if (all_lanes(mask & (vb32)(from_first == LANE_IDS * ((BITS) / 8))))                       \
            return load##BITS(base, offsets[0], (BITS) / 8, mask, 1);                              \
        if (all_lanes(mask & (vb32)(from_first == 0)))                                             \
            return splat_##V(peek##BITS(base + offsets[0]));                                       \
        return gather_masked##BITS(base, offsets, mask);                                           \
    }                                                                                              \
    LANE_HELPER void scatter##BITS(char *base, vu32 offsets, vb32 mask, v##V value) {              \
        if (all_lanes(mask & (vb32)(offsets - offsets[0] == LANE_IDS * ((BITS) / 8))))             \
            store##BITS(base, offsets[0], (BITS) / 8, mask, 1, value);                             \
        else                                                                                       \
            scatter_by_lane##BITS(base, offsets, mask, value);                                     \
    }

/* Compilers take bytes to words one lane at a time, unless they are led through 16 bits. */
#define WIDEN_PACKED8(bytes) WIDEN_PACKED16(__builtin_convertvector(bytes, packed16))
#define WIDEN_PACKED16(halves) __builtin_convertvector(halves, vu32)
#define WIDEN_PACKED32(words) words
#define WIDEN_PACKED64(words) words
#define NARROW_PACKED8(words) __builtin_convertvector(NARROW_PACKED16(words), packed8)
#define NARROW_PACKED16(words) __builtin_convertvector(words, packed16)
#define NARROW_PACKED32(words) words
#define NARROW_PACKED64(words) words

#define PEEK_STRIDED(BITS, lane) peek##BITS(at + (u64)stride * (lane))
#define POKE_STRIDED(BITS, lane) poke##BITS(base + offset + (u64)stride * (lane), packed[lane])

DEFINE_BY_LANE(16, u32)
DEFINE_MASKED_BY_LANE(16, u32)
DEFINE_ACCESS(16, u32)

DEFINE_BY_LANE(8, u32)
DEFINE_MASKED_BY_LANE(8, u32)
DEFINE_ACCESS(8, u32)

DEFINE_BY_LANE(32, u32)
#if VECTOR_BYTES > 16
DEFINE_MASKED_BY_MACHINE(32, u32, "d")
#else
DEFINE_MASKED_BY_LANE(32, u32)
#endif
DEFINE_ACCESS(32, u32)

#if LANES_WIDE
DEFINE_BY_LANE(64, u64)
#if VECTOR_BYTES > 16
DEFINE_MASKED_BY_MACHINE(64, u64, "q")
#else
DEFINE_MASKED_BY_LANE(64, u64)
#endif
DEFINE_ACCESS(64, u64)
#endif

/* Copies whole vectors to memory without first reading it into the cache, if it can. The pieces
 * are 16 bytes because arrays from malloc, and so NumPy's, are aligned to no more. */
LANE_INLINE b32 stream(char *to, const void *from, u32 size) {
#if VECTOR_BYTES > 16
    typedef u32 piece __attribute__((vector_size(16)));
    if ((__UINTPTR_TYPE__)to % sizeof(piece))
        return 0;
#pragma GCC unroll 4
    for (u32 at = 0; at < size; at += sizeof(piece)) {
        piece bytes;
        __builtin_memcpy(&bytes, (const char *)from + at, sizeof bytes);
        __asm__ volatile("vmovntdq %1, %0" : "=m"(*(char(*)[sizeof bytes])(to + at)) : "v"(bytes));
    }
    return 1;
#else
    (void)to, (void)from, (void)size;
    return 0;
#endif
}

/* Streamed stores are weakly ordered: call this before another thread may read them. */
LANE_INLINE void finish_streams(void) {
#if VECTOR_BYTES > 16
    __asm__ volatile("sfence" : : : "memory");
#endif
}

enum lane_atomic {
    ATOMIC_load,
    ATOMIC_store,
    ATOMIC_exchange,
    ATOMIC_compare_exchange,
    ATOMIC_add,
    ATOMIC_min,
    ATOMIC_max,
    ATOMIC_and,
    ATOMIC_or,
    ATOMIC_xor
};

/* Works on the bits of T. Memory that is not `contended` belongs to one thread. */
#define DEFINE_ATOMIC(T, BITS, IS_FLOAT)                                                           \
    LANE_INLINE u##BITS combine_##T(enum lane_atomic kind, u##BITS old, u##BITS value,             \
                                    u##BITS expected) {                                            \
        union {                                                                                    \
            u##BITS bits;                                                                          \
            T number;                                                                              \
        } x = {old}, y = {value};                                                                  \
        if (kind == ATOMIC_add && (IS_FLOAT)) {                                                    \
            x.number += y.number;                                                                  \
            return x.bits;                                                                         \
        }                                                                                          \
        return kind == ATOMIC_add                ? old + value                                     \
               : kind == ATOMIC_load             ? old                                             \
               : kind == ATOMIC_compare_exchange ? (old == expected ? value : old)                 \
               : kind == ATOMIC_min              ? (y.number < x.number ? value : old)             \
               : kind == ATOMIC_max              ? (y.number > x.number ? value : old)             \
               : kind == ATOMIC_and              ? old & value                                     \
               : kind == ATOMIC_or               ? old | value                                     \
               : kind == ATOMIC_xor              ? old ^ value                                     \
                                                 : value;                                                       \
    }                                                                                              \
    LANE_INLINE u##BITS update_##T(enum lane_atomic kind, b32 contended, char *at, u##BITS value,  \
                                   u##BITS expected) {                                             \
        if (!contended) {                                                                          \
            u##BITS old = peek##BITS(at);                                                          \
            poke##BITS(at, combine_##T(kind, old, value, expected));                               \
            return old;                                                                            \
        }                                                                                          \
        u##BITS *word = (u##BITS *)(void *)at;                                                     \
        if (kind == ATOMIC_add && !(IS_FLOAT))                                                     \
            return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);                              \
        u##BITS old = __atomic_load_n(word, __ATOMIC_RELAXED), next;                               \
        while (                                                                                    \
            (next = combine_##T(kind, old, value, expected)) != old &&                             \
            !__atomic_compare_exchange_n(word, &old, next, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) \
            ;                                                                                      \
        return old;                                                                                \
    }                                                                                              \
    LANE_INLINE vu##BITS atomic_##T(enum lane_atomic kind, b32 contended, char *base,              \
                                    vu32 offsets, vb32 mask, vu##BITS value, vu##BITS expected) {  \
        vu##BITS r = {0};                                                                          \
        /* Lanes that add to one counter share one locked instruction. */                          \
        if (contended && kind == ATOMIC_add && !(IS_FLOAT) && any_lane(mask) &&                    \
            all_lanes((vb32)(offsets == offsets[0]))) {                                            \
            u##BITS sum = 0;                                                                       \
            EACH_ACTIVE(i, mask) {                                                                 \
                r[i] = sum;                                                                        \
                sum += value[i];                                                                   \
            }                                                                                      \
            r += update_##T(kind, 1, base + offsets[0], sum, 0);                                   \
            return r & (vu##BITS)WIDEN_MASK##BITS(mask);                                           \
        }                                                                                          \
        EACH_ACTIVE(i, mask) {                                                                     \
            r[i] = update_##T(kind, contended, base + offsets[i], value[i], expected[i]);          \
        }                                                                                          \
        return r;                                                                                  \
    }

DEFINE_ATOMIC(i32, 32, 0)
DEFINE_ATOMIC(u32, 32, 0)
DEFINE_ATOMIC(f32, 32, 1)
#if LANES_WIDE
DEFINE_ATOMIC(i64, 64, 0)
DEFINE_ATOMIC(u64, 64, 0)
#endif

#endif
