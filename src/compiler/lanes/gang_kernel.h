/* A kernel that a CPU runs a gang at a time, as both of its tiers read it. See vectorize.c. */
#ifndef WEFT_LANES_GANG_KERNEL_H
#define WEFT_LANES_GANG_KERNEL_H

#include "compiler/passes/divergence.h"
#include "compiler/passes/passes.h"

struct gang_kernel {
    const struct ir_kernel *ir;
    struct gang_layout layout;
    struct divergence divergence; /* across the gang; what is not uniform takes a vector */
    uint32_t workgroup_bytes;     /* at the start of scratch memory, to zero for each workgroup */
    uint32_t scratch_bytes;
    bool wide; /* it has 64-bit values */
};

/* Whether, and along which axis, gangs can ignore the borders of workgroups. `lanes` is 0. */
struct gang_layout choose_gang_layout(const struct ir_kernel *cpu_kernel);

/* The bits that one lane of a value takes. */
static inline unsigned register_bits(weft_dtype type) {
    return MAX(dtype_bits(type), 32);
}

/* The value behind an operand: for a pointer, its offset. */
static inline ir_value gang_operand(const struct ir_kernel *kernel, const struct ir_inst *inst,
                                    unsigned index) {
    const struct ir_inst *operand = ir_at(kernel, inst->args[index]);
    return operand->op == IR_OFFSET ? operand->args[0] : inst->args[index];
}

struct gang_access {
    unsigned variable, bits;
    unsigned stride; /* in bytes from the first lane's offset, or 0 if each lane has its own */
    bool in_binding;
    ir_value offset, guard;
};

static inline struct gang_access gang_access(const struct ir_kernel *kernel,
                                             const struct ir_inst *access) {
    const struct ir_inst *pointer = ir_at(kernel, access->args[IR_POINTER_ARG]);
    return (struct gang_access){
        .variable = (unsigned)pointer->immediate,
        .bits = 8 * (unsigned)pointer->pointee->size,
        .stride = access->op == IR_ATOMIC ? 0 : (unsigned)access->immediate,
        .in_binding = pointer->immediate < kernel->entry.binding_count,
        .offset = pointer->args[0],
        .guard = access->args[IR_GUARD_ARG],
    };
}

/* Where a launch keeps the function for a math operation. */
static inline unsigned math_slot(enum ir_op op, weft_dtype type) {
    return 2 * (op - IR_SIN) + (type == WEFT_F64);
}

enum { MATH_SLOT_COUNT = 2 * (IR_SELECT - IR_SIN) };

#endif
