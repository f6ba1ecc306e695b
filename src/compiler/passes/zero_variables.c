/* pass_zero_private and pass_zero_workgroup, which fill by type so that typed targets can follow.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

enum { LARGEST_UNROLLED = 64 }; /* bytes */

static void zero(struct ir_builder *b, ir_value pointer) {
    const weft_type *type = ir_at(b->kernel, pointer)->pointee;
    if (type->kind == WEFT_TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->count; i++)
            zero(b, ir_field(b, pointer, i));
    } else if (type->kind == WEFT_TYPE_ATOMIC) {
        ir_atomic(b, IR_ATOMIC_STORE, pointer, ir_constant(b, type->dtype, 0), 0);
    } else if (type->kind <= WEFT_TYPE_VECTOR) {
        ir_value value = ir_constant(b, type->dtype, 0);
        ir_store(b, pointer, (ir_value[]){value, value, value, value});
    } else if (type->size <= LARGEST_UNROLLED) {
        for (uint32_t i = 0; i < type->count; i++)
            zero(b, ir_element(b, pointer, ir_u32(b, i)));
    } else {
        ir_value first = ir_u32(b, 0);
        struct ir_counted_loop loop = ir_count(b, first, ir_u32(b, (uint32_t)type->count), 1);
        zero(b, ir_element(b, pointer, loop.index));
        ir_end_count(b, loop);
    }
}

struct ir_kernel *pass_zero_private(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        if (r.inst.op == IR_DECLARE)
            zero(&r.b, ir_address(&r.b, (uint32_t)r.inst.immediate));
        else
            r.map[r.id] = ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}

/* Zeroes the element `index` of nested arrays that hold `total` in all. */
static void zero_nested(struct ir_builder *b, ir_value pointer, ir_value index, uint32_t total) {
    for (const weft_type *type = ir_at(b->kernel, pointer)->pointee; type->kind == WEFT_TYPE_ARRAY;
         type = type->element) {
        total /= (uint32_t)type->count;
        ir_value inner = ir_u32(b, total);
        pointer = ir_element(b, pointer, ir_binary(b, IR_DIV, index, inner));
        index = ir_binary(b, IR_REM, index, inner);
    }
    zero(b, pointer);
}

static void zero_together(struct ir_builder *b, ir_value pointer) {
    const weft_type *type = ir_at(b->kernel, pointer)->pointee;
    if (type->kind == WEFT_TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->count; i++)
            zero_together(b, ir_field(b, pointer, i));
        return;
    }
    uint32_t total = 1, threads = ir_workgroup_threads(b->kernel);
    for (; type->kind == WEFT_TYPE_ARRAY; type = type->element)
        total *= (uint32_t)type->count;
    ir_value index = ir_input(b, IR_LOCAL_INDEX);
    if (total <= threads) {
        ir_if(b, ir_binary(b, IR_LT, index, ir_u32(b, total)));
        zero_nested(b, pointer, index, total);
        ir_end(b);
    } else {
        struct ir_counted_loop loop = ir_count(b, index, ir_u32(b, total), threads);
        zero_nested(b, pointer, loop.index, total);
        ir_end_count(b, loop);
    }
}

struct ir_kernel *pass_zero_workgroup(struct arena *arena, const struct ir_kernel *kernel) {
    struct ir_rewrite r;
    ir_rewrite_begin(&r, arena, kernel);
    LIST_FOR (i, &kernel->variables)
        if (kernel->variables.items[i].space == IR_SPACE_WORKGROUP)
            zero_together(&r.b, ir_address(&r.b, i));
    if (ir_space_size(kernel, IR_SPACE_WORKGROUP))
        ir_barrier(&r.b, IR_FENCE_WORKGROUP);
    while (ir_rewrite_next(&r))
        r.map[r.id] = ir_rewrite_copy(&r);
    return r.b.kernel;
}
