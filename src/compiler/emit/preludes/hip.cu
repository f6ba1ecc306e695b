HELPER u32 pack_half(f32 value) { return __builtin_bit_cast(u16, (_Float16)value); }
HELPER f32 unpack_half(u32 bits) { return __builtin_bit_cast(_Float16, (u16)bits); }

// The hardware's approximations, within WGSL's error bounds. Its sine counts in turns.
HELPER f32 quick_reciprocal(f32 x) { return __builtin_amdgcn_rcpf(x); }
HELPER f32 quick_sqrt(f32 x) { return __builtin_amdgcn_sqrtf(x); }
HELPER f32 quick_rsqrt(f32 x) { return __builtin_amdgcn_rsqf(x); }
HELPER f32 turns(f32 x) { return __builtin_amdgcn_fractf(x * 0.15915494f); }
HELPER f32 quick_sin(f32 x) { return __builtin_amdgcn_sinf(turns(x)); }
HELPER f32 quick_cos(f32 x) { return __builtin_amdgcn_cosf(turns(x)); }
HELPER f32 quick_exp2(f32 x) { return __builtin_exp2f(x); }
HELPER f32 quick_log2(f32 x) { return __builtin_log2f(x); }

// Not every release rounds sqrtf correctly. The asm keeps the optimiser from going back to it.
HELPER f32 exact_sqrt(f32 x) {
  f64 wide = x;
  asm("" : "+v"(wide));
  return (f32)sqrt(wide);
}

#define RELAXED __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT

template <class T> HELPER T compare_exchange(T *to, T expected, T value) {
  __hip_atomic_compare_exchange_strong(to, &expected, value, __ATOMIC_RELAXED, RELAXED);
  return expected;
}

// A wavefront of 64 is two subgroups of 32. Its lanes run in lockstep, and so need no mask.
HELPER u32 lanes_ballot(u32, b32 holds) { return (u32)(__ballot(holds) >> (__lane_id() & 32)); }
HELPER u32 lanes_active() { return lanes_ballot(~0u, true); }
#define lanes_read(mask, value, lane) __shfl(value, (i32)((lane) & 31), 32)
#define lanes_read_xor(mask, value, bits) __shfl_xor(value, bits, 32)
#define lanes_read_below(mask, value, distance) __shfl_up(value, distance, 32)

