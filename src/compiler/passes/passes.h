/* The passes, each in the file of its name. Each returns a new kernel and leaves the old one as it
 * was. compiler.c puts them in order. */
#ifndef WEFT_PASSES_PASSES_H
#define WEFT_PASSES_PASSES_H

#include "compiler/ir/ir.h"

/* For every target. */

/* Replaces a get by the value that was set, wherever only one can reach it. */
struct ir_kernel *pass_forward_locals(struct arena *arena, const struct ir_kernel *kernel);

/* Drops what no effect depends on. This one works in place. */
struct ir_kernel *pass_remove_dead(struct arena *arena, struct ir_kernel *kernel);

/* Guards each access by its indices, so that one out of range reads zero or writes nothing. */
struct ir_kernel *pass_guard_bounds(struct arena *arena, const struct ir_kernel *kernel);

/* Turns private variables whose indices are all constant into locals. */
struct ir_kernel *pass_promote_variables(struct arena *arena, const struct ir_kernel *kernel);

/* Turns each declare into stores. */
struct ir_kernel *pass_zero_private(struct arena *arena, const struct ir_kernel *kernel);

/* Turns prints into atomic accesses to one more binding, laid out as print_format.h says. `ids` has
 * one for each of the kernel's prints; NULL numbers them from 0. */
struct ir_kernel *pass_write_prints(struct arena *arena, const struct ir_kernel *kernel,
                                    const uint32_t *ids);

/* For what a target lacks. */

/* Has the invocations zero the workgroup's variables together. */
struct ir_kernel *pass_zero_workgroup(struct arena *arena, const struct ir_kernel *kernel);

/* Has a row of workgroups take turns through a grid whose counts are in one more binding, a uniform
 * vec4<u32>. Barriers must be uniform, and workgroup variables already zeroed by the kernel. */
struct ir_kernel *pass_read_grid(struct arena *arena, const struct ir_kernel *kernel);

/* Has the kernel run a part of its grid on parts of its arrays; see compile_windowed(). */
struct ir_kernel *pass_open_windows(struct arena *arena, const struct ir_kernel *kernel,
                                    uint64_t windows);

/* A count past this, on an axis with so many threads, makes an indirect dispatch run nothing. */
static inline uint32_t most_indirect_groups(uint32_t threads) {
    return (uint32_t)(((uint64_t)1 << 32) / MAX(threads, 2));
}

/* Computes f16 in f32, rounding after each operation, and moves f16, bool, u8 and u16 to and from
 * memory as the bits of a u32. */
struct ir_kernel *pass_widen_narrow(struct arena *arena, const struct ir_kernel *kernel);

/* Leaves no u8 or u16 in the type of any variable, and no f16 on a device without
 * WEFT_FEATURE_F16. It runs after pass_widen_narrow, and returns `kernel` if there is nothing to
 * do.
 *
 * A binding that holds one becomes an array of words: vec4<u32> if it is a uniform, u32 if it is
 * read-only, and otherwise atomic<u32>, or atomic<u64> if it has 64-bit atomics. The array is
 * runtime-sized if the old type was, and IR_LENGTH still means ir_runtime_length() of the old type.
 * The backend must round the bound range, or the bytes of a `by_value` uniform, up to 16. An f64 in
 * such a binding passes through a u64. In other variables each f16 becomes a u32, so
 * ir_space_size() may grow. */
struct ir_kernel *pass_emulate_narrow_memory(struct arena *arena, struct ir_kernel *kernel);

/* Inlines the prelude (compiler/prelude/) for a target whose functions are only WGSL's. It replaces
 * each IR_LIBM operation on f64, and in a precise kernel also those on f32, and division, sqrt and
 * rsqrt. Any such operation that is left may be the target's approximate one. It runs after
 * pass_widen_narrow and before pass_guard_arithmetic, and only once. It may add locals, constant
 * variables, blocks with exits, and loops of under 100 turns.
 *
 * `flushed_bits` holds the widths, as 32 | 64, of the floats whose subnormals the device may flush.
 * In a precise kernel their sums, products, comparisons, roundings and conversions are replaced
 * too, unless it `may_flush`. Only fma, atomics and subgroup operations can then still flush.
 *
 * If it links anything it marks the kernel `precise`: the emitter must then keep the driver from
 * contracting and reassociating, and ask it for IEEE infinities, NaNs and signed zeros. The linked
 * code does not need a fused IR_FMA. On f64 it uses u64, so a backend offers WEFT_FEATURE_F64 only
 * together with WEFT_FEATURE_I64. */
struct ir_kernel *pass_link_math(struct arena *arena, struct ir_kernel *kernel,
                                 unsigned flushed_bits);

/* The same for log10 and cbrt alone, on a target with a math library. Those libraries can miss
 * log10(1e7) and cbrt(27) by an ulp, which floor() turns into 1. */
struct ir_kernel *pass_link_exact_cases(struct arena *arena, struct ir_kernel *kernel);

/* Does leading_zeros, count_ones and reverse_bits of 64-bit integers on their 32-bit halves. */
struct ir_kernel *pass_split_bit_counts(struct arena *arena, const struct ir_kernel *kernel);

/* Does pack_half and unpack_half on the bits, where a target's own may truncate or lose subnormals.
 * Its conversions stay in range, so it is best run after pass_guard_arithmetic. */
struct ir_kernel *pass_expand_half_conversions(struct arena *arena, const struct ir_kernel *kernel);

/* Keeps from division, shifts and conversions the operands for which machines differ or trap. */
struct ir_kernel *pass_guard_arithmetic(struct arena *arena, const struct ir_kernel *kernel);

/* For targets that can break only out of the innermost loop or switch. Afterwards an exit targets
 * the innermost block or loop round it, or else ir_body_block(), and then it is a plain return.
 * Most other blocks become branches; those that stay have many exits, as a long switch has. Run it
 * after every pass that makes blocks or loops with exits. It also removes what is dead. */
struct ir_kernel *pass_single_exits(struct arena *arena, const struct ir_kernel *kernel);

/* For targets where a barrier that some invocations miss may hang or crash. Afterwards all meet at
 * barriers of the pass's own, and those that have finished hold nobody up. It adds a workgroup
 * variable, so it comes before pass_zero_workgroup(). */
struct ir_kernel *pass_gather_barriers(struct arena *arena, const struct ir_kernel *kernel);

/* Gets round the faults of Mesa's software driver. Its trunc and rint leave an f64 past 2^24 as it
 * is, and its rint truncates a smaller one. Mesa 22.3 also folds x + 0 and x * 0 in precise code,
 * and compares an i64 that was an i32 wrongly with a constant.
 * When some invocations stay in a loop, it zeroes what the others loaded there, unless the load
 * was under a branch; so loads in loops get a guard, which the emitter must make a branch. */
struct ir_kernel *pass_mend_llvmpipe(struct arena *arena, const struct ir_kernel *kernel);

/* Contracts a product and a sum, as WGSL allows and `precise` does not. */
struct ir_kernel *pass_fuse_multiply_add(struct arena *arena, const struct ir_kernel *kernel);

/* Adds a probe for each index that is out of range. It runs before pass_guard_bounds, which drops
 * the accesses that always are. */
struct ir_kernel *pass_probe_bounds(struct arena *arena, const struct ir_kernel *kernel);

/* Adds the other probes: those that a sanitizer needs, and those of loops. */
struct ir_kernel *pass_probe_rest(struct arena *arena, const struct ir_kernel *kernel,
                                  bool sanitizes, bool watches_loops);

enum { SUBGROUP_SIZE = 32, LARGEST_SUBGROUP = 64 };

static inline uint32_t subgroup_size_of(const struct ir_kernel *kernel) {
    return kernel->subgroup_size ? kernel->subgroup_size : SUBGROUP_SIZE;
}

/* How a CPU lays invocations over the lanes of a gang, which runs in lockstep. */
struct gang_layout {
    uint32_t lanes;
    /* Lanes are consecutive global ids along `axis`, whichever workgroups those are in. Otherwise
     * they are consecutive local indices of one workgroup. */
    bool flat;
    unsigned axis;
};

/* Leaves only the inputs that a machine has. With no `gang`, for a GPU, those are the local index
 * and the group's id and count. On a CPU they are the gang's lane, the group count, and of the
 * first lane, either the global id (flat), or the local index and the group id. */
struct ir_kernel *pass_expand_inputs(struct arena *arena, const struct ir_kernel *kernel,
                                     const struct gang_layout *gang);

/* The same for a GPU whose subgroups are of its own size, so that their inputs stay. */
struct ir_kernel *pass_expand_ids(struct arena *arena, const struct ir_kernel *kernel);

/* For the CPU. */

/* After the bindings, a flattened kernel has two variables: its constant tables, and scratch memory
 * that holds the workgroup's variables and then the private ones. */
enum { TABLES_VARIABLE, SCRATCH_VARIABLE, OWN_VARIABLE_COUNT };

/* Makes each access one of a scalar at a byte offset. A private variable is interleaved across the
 * gang, so that lanes which use the same index touch neighbouring bytes. */
struct ir_kernel *pass_flatten_memory(struct arena *arena, const struct ir_kernel *kernel,
                                      const struct gang_layout *gang);

enum { MAX_LANE_STRIDE = 512 };

/* Makes a flattened kernel one that a gang can run in lockstep: see vectorize.c. */
struct ir_kernel *pass_vectorize(struct arena *arena, const struct ir_kernel *kernel,
                                 const struct gang_layout *gang);

#endif
