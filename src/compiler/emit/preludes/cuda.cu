// The result is a whole word: when one byte of a 16-bit result is stored, ptxas 13.0 converts the
// f16's value to an integer instead of taking its bits.
HELPER u32 pack_half(f32 value) {
  u32 bits;
  asm("{ .reg .b16 h; cvt.rn.f16.f32 h, %1; mov.b32 %0, {h, 0}; }" : "=r"(bits) : "f"(value));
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

#define lanes_active __activemask
#define lanes_ballot __ballot_sync
#define lanes_read __shfl_sync
#define lanes_read_xor __shfl_xor_sync
#define lanes_read_below __shfl_up_sync

