typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef u64 usize;
typedef float f32;
typedef double f64;
typedef bool b32;

#define HELPER static __device__ __forceinline__

template <class T> struct alignas(2 * sizeof(T)) vec2 { T x, y; };
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) vec4 { T x, y, z, w; };
template <int SIZE> struct alignas(16) bytes { unsigned char at[SIZE]; };

HELPER f32 f32_from_bits(u32 bits) { return __uint_as_float(bits); }
HELPER u32 f32_to_bits(f32 value) { return __float_as_uint(value); }
HELPER f64 f64_from_bits(u64 bits) { return __longlong_as_double((i64)bits); }
HELPER u64 f64_to_bits(f64 value) { return (u64)__double_as_longlong(value); }

