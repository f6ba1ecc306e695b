typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
typedef bool b32;

#define HELPER static __device__ __forceinline__

template <class T> struct alignas(2 * sizeof(T)) vec2 { T x, y; };
template <class T> struct alignas(sizeof(T) < 4 ? 8 : 16) vec4 { T x, y, z, w; };
template <int SIZE> struct alignas(16) bytes { unsigned char at[SIZE]; };

HELPER f32 f32_from_bits(u32 bits) { return __uint_as_float(bits); }
HELPER u32 f32_to_bits(f32 value) { return __float_as_uint(value); }
HELPER f64 f64_from_bits(u64 bits) { return __longlong_as_double((i64)bits); }
HELPER u64 f64_to_bits(f64 value) { return (u64)__double_as_longlong(value); }

HELPER u32 pack_half(f32 value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

HELPER f32 unpack_half(u32 bits) {
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)bits));
  return value;
}

// One instruction each, within WGSL's error bounds. Subnormals count as zero, as WGSL allows.
#define QUICK(name, instruction) \
  HELPER f32 quick_##name(f32 x) { \
    f32 r; \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x)); \
    return r; \
  }
QUICK(reciprocal, "rcp")
QUICK(sqrt, "sqrt")
QUICK(rsqrt, "rsqrt")
QUICK(sin, "sin")
QUICK(cos, "cos")
QUICK(exp2, "ex2")
QUICK(log2, "lg2")

// Combines the active lanes below `end`, in order.
template <class T, class F> HELPER T fold_lanes(u32 active, u32 end, T value, T total, F combine) {
  for (u32 left = active; left; left &= left - 1) {
    u32 lane = __ffs(left) - 1;
    T other = __shfl_sync(active, value, lane);
    total = lane < end ? combine(total, other) : total;
  }
  return total;
}

template <class T, class F> HELPER T reduce(u32 active, T value, T identity, F combine) {
  if (active != ~0u)
    return fold_lanes(active, 32, value, identity, combine);
  for (int distance = 16; distance; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0u, value, distance));
  return value;
}

template <class T, class F> HELPER T inclusive_scan(u32 active, T value, T identity, F combine) {
  u32 lane = threadIdx.x % 32;
  if (active != ~0u)
    return fold_lanes(active, lane + 1, value, identity, combine);
  for (u32 distance = 1; distance < 32; distance *= 2) {
    T other = __shfl_up_sync(~0u, value, distance);
    value = lane >= distance ? combine(other, value) : value;
  }
  return value;
}

template <class T, class F> HELPER T exclusive_scan(u32 active, T value, T identity, F combine) {
  u32 lane = threadIdx.x % 32;
  if (active != ~0u)
    return fold_lanes(active, lane, value, identity, combine);
  T before = __shfl_up_sync(~0u, inclusive_scan(~0u, value, identity, combine), 1);
  return lane ? before : identity;
}

