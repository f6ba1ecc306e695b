// Variables are declared as bytes and accessed by these types, which C allows only if they alias.
#define ALIASES __attribute__((may_alias))
// Nothing is aligned to more than 16 bytes.
#define TYPES(name, type, alignment) \
  typedef type name ALIASES; \
  typedef type##2 name##x2 ALIASES; \
  typedef type##4 name##x4 ALIASES __attribute__((aligned(alignment)));
TYPES(u8, uchar, 4)
TYPES(u16, ushort, 8)
TYPES(i32, int, 16)
TYPES(u32, uint, 16)
TYPES(f32, float, 16)
typedef bool b32;
typedef size_t usize;

#define f32_from_bits as_float
#define f32_to_bits as_uint

static inline u32 reverse_u32(u32 x) {
  x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
  x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
  x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
  x = (x & 0x00ff00ffu) << 8 | (x >> 8 & 0x00ff00ffu);
  return x << 16 | x >> 16;
}

#if !defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)
TYPES(i64, long, 16)
TYPES(u64, ulong, 16)
static inline u64 reverse_u64(u64 x) {
  return (u64)reverse_u32((u32)x) << 32 | reverse_u32((u32)(x >> 32));
}
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
TYPES(f64, double, 16)
#define f64_from_bits as_double
#define f64_to_bits as_ulong
#endif

#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

static inline u32 pack_half(f32 value) {
  u16 bits;
  vstore_half_rte(value, 0, (half *)&bits);
  return bits;
}

static inline f32 unpack_half(u32 bits) {
  u16 low = (u16)bits;
  return vload_half(0, (const half *)&low);
}

// OpenCL promises nothing of the native functions. NVIDIA's are within WGSL's error bounds.
#ifdef __NV_CL_C_VERSION
#define QUICK(name) native_##name
#else
#define QUICK(name) name
#endif

#define ADD_F32(space) \
  static inline f32 add_f32##space(volatile space u32 *sum, f32 value) { \
    u32 seen = *sum, expected; \
    do { \
      expected = seen; \
      seen = atomic_cmpxchg(sum, expected, as_uint(as_float(expected) + value)); \
    } while (seen != expected); \
    return as_float(seen); \
  }
ADD_F32(__global)
ADD_F32(__local)

#if defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ >= 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define lanes_reduce(how) sub_group_non_uniform_reduce_##how
#define lanes_inclusive_scan(how) sub_group_non_uniform_scan_inclusive_##how
#define lanes_exclusive_scan(how) sub_group_non_uniform_scan_exclusive_##how

