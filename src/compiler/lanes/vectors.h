/* Machine vectors, for the instruction set that the compiler was told to use.
 *
 * This header, arithmetic.h and access.h are compiled into the interpreter, and their text starts
 * every native kernel, so that both tiers give the same bits. They need GNU C's vectors and no
 * system header. Instructions that those cannot spell are assembly, which GCC and Clang read alike.
 *
 * Define LANES_WIDE as 1 for code with 64-bit values. It has half the lanes, so that no value
 * takes more than one register. */
#ifndef WEFT_LANES_VECTORS_H
#define WEFT_LANES_VECTORS_H

#if defined(__AVX512VL__) && defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#ifndef LANES_WIDE
#define LANES_WIDE 0
#endif

#define LANES (VECTOR_BYTES / (LANES_WIDE ? 8 : 4))
#define LANE_INLINE static inline __attribute__((always_inline, unused))
#define LANE_HELPER static __attribute__((unused))

typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
typedef int b32; /* a bool; in a vector, true has all bits set */

#define EACH_LANE for (int i = 0; i < LANES; i++)

#define DEFINE_VECTOR(T)                                                                           \
    typedef T v##T __attribute__((vector_size(LANES * sizeof(T))));                                \
    LANE_INLINE v##T splat_##T(T value) {                                                          \
        return (v##T){FOR_LANE_NUMBERS(JUST_VALUE, value)};                                        \
    }                                                                                              \
    LANE_INLINE v##T read_##T(const char *from) {                                                  \
        v##T value;                                                                                \
        __builtin_memcpy(&value, from, sizeof value);                                              \
        return value;                                                                              \
    }                                                                                              \
    LANE_INLINE void write_##T(char *to, v##T value) {                                             \
        __builtin_memcpy(to, &value, sizeof value);                                                \
    }

/* F(x, 0), F(x, 1) and so on, for every lane. */
#define FOR_2(F, x, n) F(x, n), F(x, (n) + 1)
#define FOR_4(F, x, n) FOR_2(F, x, n), FOR_2(F, x, (n) + 2)
#define FOR_8(F, x, n) FOR_4(F, x, n), FOR_4(F, x, (n) + 4)
#if LANES == 2
#define FOR_LANE_NUMBERS(F, x) FOR_2(F, x, 0)
#elif LANES == 4
#define FOR_LANE_NUMBERS(F, x) FOR_4(F, x, 0)
#elif LANES == 8
#define FOR_LANE_NUMBERS(F, x) FOR_8(F, x, 0)
#else
#define FOR_LANE_NUMBERS(F, x) FOR_8(F, x, 0), FOR_8(F, x, 8)
#endif
#define JUST_VALUE(value, lane) value
#define JUST_LANE(value, lane) (lane)

DEFINE_VECTOR(b32)
DEFINE_VECTOR(i32)
DEFINE_VECTOR(u32)
DEFINE_VECTOR(f32)
#if LANES_WIDE
DEFINE_VECTOR(i64)
DEFINE_VECTOR(u64)
DEFINE_VECTOR(f64)
#endif

#define DEFINE_BITCASTS(BITS)                                                                      \
    typedef union {                                                                                \
        u##BITS bits;                                                                              \
        f##BITS number;                                                                            \
    } either##BITS;                                                                                \
    LANE_INLINE f##BITS f##BITS##_from_bits(u##BITS bits) {                                        \
        return (either##BITS){.bits = bits}.number;                                                \
    }                                                                                              \
    LANE_INLINE u##BITS f##BITS##_to_bits(f##BITS number) {                                        \
        return (either##BITS){.number = number}.bits;                                              \
    }

DEFINE_BITCASTS(32)
DEFINE_BITCASTS(64)

#define LANE_IDS ((vu32){FOR_LANE_NUMBERS(JUST_LANE, 0)})

/* Between a mask and the result of comparing vectors of that many bits. */
#define NARROW_MASK32(mask) ((vb32)(mask))
#define NARROW_MASK64(mask) __builtin_convertvector(mask, vb32)
#define WIDEN_MASK32(mask) (mask)
#define WIDEN_MASK64(mask) __builtin_convertvector(mask, vi64)

/* For a mask with as many bits in a lane as the values. */
#define BLEND(T, BITS, mask, a, b)                                                                 \
    ((v##T)(((vi##BITS)(mask) & (vi##BITS)(a)) | (~(vi##BITS)(mask) & (vi##BITS)(b))))

/* One bit for each lane. */
LANE_INLINE u32 mask_bits(vb32 mask) {
#if LANES == 16
    u16 bits;
    __asm__("vpmovd2m %1, %0" : "=k"(bits) : "v"(mask));
#elif VECTOR_BYTES > 16
    u32 bits;
    __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(mask));
#else
    u32 bits = 0;
    EACH_LANE {
        bits |= (u32)(mask[i] & 1) << i;
    }
#endif
    return bits;
}

LANE_INLINE b32 any_lane(vb32 mask) {
    return mask_bits(mask) != 0;
}

LANE_INLINE b32 all_lanes(vb32 mask) {
    return mask_bits(mask) == (1u << LANES) - 1;
}

LANE_INLINE vb32 lanes_below(u32 first, u32 limit) {
    return (vb32)(splat_u32(first) + LANE_IDS < splat_u32(limit));
}

LANE_INLINE b32 all_below(u32 first, u32 limit, u32 lanes) {
    return (u64)first + lanes <= limit;
}

#endif
