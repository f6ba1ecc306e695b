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

/* For what a target lacks. */

/* Has the invocations zero the workgroup's variables together. */
struct ir_kernel *pass_zero_workgroup(struct arena *arena, const struct ir_kernel *kernel);

/* Computes f16 in f32, rounding after each operation, and moves f16 and bool to and from memory as
 * the bits of a u32. */
struct ir_kernel *pass_widen_narrow(struct arena *arena, const struct ir_kernel *kernel);

/* Keeps from division, shifts and conversions the operands for which machines differ or trap. */
struct ir_kernel *pass_guard_arithmetic(struct arena *arena, const struct ir_kernel *kernel);

/* For targets that can break only out of the innermost loop or switch. Afterwards an exit targets
 * the innermost block or loop round it, or else ir_body_block(), and then it is a plain return.
 * Most other blocks become branches; those that stay have many exits, as a long switch has. Run it
 * after every pass that makes blocks or loops with exits. It also removes what is dead. */
struct ir_kernel *pass_single_exits(struct arena *arena, const struct ir_kernel *kernel);

/* Contracts a product and a sum, as WGSL allows and `precise` does not. */
struct ir_kernel *pass_fuse_multiply_add(struct arena *arena, const struct ir_kernel *kernel);

enum { SUBGROUP_SIZE = 32 };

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
