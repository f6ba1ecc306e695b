#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

struct expander {
    struct ir_builder *b;
    const struct gang_layout *gang;
    const uint32_t *size;
    uint32_t threads;
};

static ir_value expand(const struct expander *e, unsigned input);

static ir_value by_constant(const struct expander *e, enum ir_op op, ir_value x, uint32_t y) {
    return ir_binary(e->b, op, x, ir_u32(e->b, y));
}

static ir_value plus_lane(const struct expander *e, ir_value first) {
    return e->gang ? ir_binary(e->b, IR_ADD, first, ir_input(e->b, IR_GANG_LANE)) : first;
}

static bool is_flat(const struct expander *e) {
    return e->gang && e->gang->flat;
}

static ir_value first_index(const struct expander *e) {
    return e->gang && e->threads <= e->gang->lanes ? ir_u32(e->b, 0)
                                                   : ir_input(e->b, IR_LOCAL_INDEX);
}

/* Where whole gangs fit along an axis, the ids come out uniform or consecutive across the lanes. */
static ir_value local_id(const struct expander *e, unsigned axis) {
    uint32_t size = e->size[axis], inner = 1;
    for (unsigned i = 0; i < axis; i++)
        inner *= e->size[i];
    if (is_flat(e))
        return by_constant(e, IR_REM, expand(e, IR_GLOBAL_ID + axis), size);
    ir_value index = first_index(e);
    if (size == e->threads)
        return plus_lane(e, index);
    if (e->gang && inner == 1 && size % e->gang->lanes == 0)
        return plus_lane(e, by_constant(e, IR_REM, index, size));
    if (e->gang && inner % e->gang->lanes != 0)
        index = plus_lane(e, index);
    return by_constant(e, IR_REM, by_constant(e, IR_DIV, index, inner), size);
}

static ir_value local_index(const struct expander *e) {
    if (!is_flat(e))
        return plus_lane(e, first_index(e));
    ir_value index = ir_u32(e->b, 0);
    for (unsigned axis = 3; axis-- > 0;) {
        index = by_constant(e, IR_MUL, index, e->size[axis]);
        index = ir_binary(e->b, IR_ADD, index, local_id(e, axis));
    }
    return index;
}

static ir_value global_id(const struct expander *e, unsigned axis) {
    if (is_flat(e)) {
        ir_value first = ir_input(e->b, IR_GLOBAL_ID + axis);
        return axis == e->gang->axis ? plus_lane(e, first) : first;
    }
    ir_value corner = by_constant(e, IR_MUL, ir_input(e->b, IR_GROUP_ID + axis), e->size[axis]);
    return ir_binary(e->b, IR_ADD, corner, local_id(e, axis));
}

static ir_value expand(const struct expander *e, unsigned input) {
    unsigned axis = input % 3;
    switch (input < IR_LOCAL_INDEX ? input - axis : input) {
    case IR_GLOBAL_ID:
        return global_id(e, axis);
    case IR_LOCAL_ID:
        return local_id(e, axis);
    case IR_GROUP_ID:
        return is_flat(e) ? by_constant(e, IR_DIV, global_id(e, axis), e->size[axis])
                          : ir_input(e->b, input);
    case IR_LOCAL_INDEX:
        return local_index(e);
    case IR_SUBGROUP_LANE:
        return by_constant(e, IR_REM, local_index(e), subgroup_size_of(e->b->kernel));
    case IR_SUBGROUP_ID:
        return by_constant(e, IR_DIV, local_index(e), subgroup_size_of(e->b->kernel));
    case IR_SUBGROUP_SIZE:
        return ir_u32(e->b, subgroup_size_of(e->b->kernel));
    case IR_SUBGROUP_COUNT:
        return ir_u32(e->b, (uint32_t)divide_up(e->threads, subgroup_size_of(e->b->kernel)));
    default:
        return ir_input(e->b, input);
    }
}

static struct ir_kernel *expand_below(struct arena *arena, const struct ir_kernel *kernel,
                                      const struct gang_layout *gang, enum ir_input limit) {
    struct ir_rewrite r;
    struct expander e = {&r.b, gang, kernel->entry.workgroup_size, ir_workgroup_threads(kernel)};
    for (ir_rewrite_begin(&r, arena, kernel); ir_rewrite_next(&r);) {
        bool wanted = r.inst.op == IR_INPUT && r.inst.immediate < limit;
        r.map[r.id] = wanted ? expand(&e, (unsigned)r.inst.immediate) : ir_rewrite_copy(&r);
    }
    return r.b.kernel;
}

struct ir_kernel *pass_expand_inputs(struct arena *arena, const struct ir_kernel *kernel,
                                     const struct gang_layout *gang) {
    return expand_below(arena, kernel, gang, IR_INPUT_COUNT);
}

struct ir_kernel *pass_expand_ids(struct arena *arena, const struct ir_kernel *kernel) {
    return expand_below(arena, kernel, NULL, IR_SUBGROUP_LANE);
}
