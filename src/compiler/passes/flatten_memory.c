#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

#include <string.h>

enum { ALIGNMENT = 64 };
static const uint64_t largest_scratch = (uint64_t)1 << 31;

struct flattener {
    struct ir_rewrite r;
    uint32_t lanes;
    bool gangs_overlap; /* several gangs of a workgroup are under way at once */
    uint64_t *starts;   /* of each old variable, in its new one */
};

static uint64_t private_size(const struct ir_variable *variable) {
    return round_up(variable->type->size, 8);
}

static uint64_t place(struct flattener *f, const bool *used, enum ir_space space, uint64_t end) {
    const struct ir_kernel *kernel = f->r.old;
    uint64_t copies =
        f->gangs_overlap ? round_up(ir_workgroup_threads(kernel), f->lanes) : f->lanes;
    LIST_FOR (i, &kernel->variables) {
        const struct ir_variable *variable = &kernel->variables.items[i];
        if (variable->space != space || !used[i])
            continue;
        f->starts[i] = end;
        end += space == IR_SPACE_PRIVATE ? private_size(variable) * copies : variable->type->size;
        end = round_up(end, space == IR_SPACE_WORKGROUP ? 16 : ALIGNMENT);
        if (end > largest_scratch)
            arena_fail(f->r.b.arena, WEFT_ERROR_UNSUPPORTED,
                       "the kernel's own variables take more than 2 GiB for one workgroup");
    }
    return round_up(end, ALIGNMENT);
}

static void add_bytes(struct ir_builder *b, struct ir_variable variable, uint64_t size) {
    weft_type *type = ARENA_NEW(b->arena, weft_type);
    *type = (weft_type){WEFT_TYPE_ARRAY, WEFT_U8, "bytes", size, ALIGNMENT, size, 1};
    variable.type = type;
    ir_add_variable(b, variable);
}

static void lay_out(struct flattener *f) {
    const struct ir_kernel *kernel = f->r.old;
    struct ir_builder *b = &f->r.b;
    const bool *used = ir_used_variables(b->arena, kernel);
    uint64_t tables_size = place(f, used, IR_SPACE_CONSTANT, 0);
    char *tables = ARENA_ARRAY(b->arena, char, tables_size);
    LIST_FOR (i, &kernel->variables) {
        const struct ir_variable *variable = &kernel->variables.items[i];
        if (variable->space == IR_SPACE_CONSTANT && used[i])
            memcpy(tables + f->starts[i], variable->data, variable->type->size);
    }
    place(f, used, IR_SPACE_WORKGROUP, 0);
    uint64_t shared = round_up(ir_space_size(kernel, IR_SPACE_WORKGROUP), ALIGNMENT);
    uint64_t scratch_size = place(f, used, IR_SPACE_PRIVATE, shared);

    b->kernel->variables.count = (uint32_t)kernel->entry.binding_count;
    add_bytes(b, (struct ir_variable){"tables", IR_SPACE_CONSTANT, .data = tables}, tables_size);
    add_bytes(b, (struct ir_variable){"scratch", IR_SPACE_WORKGROUP, .writable = true},
              scratch_size);
}

static ir_value add_scaled(struct ir_builder *b, ir_value sum, ir_value index, uint64_t scale) {
    return ir_binary(b, IR_ADD, sum, ir_binary(b, IR_MUL, index, ir_u32(b, (uint32_t)scale)));
}

/* The pointer to one component of what the current access touches. */
static ir_value flat_pointer(struct flattener *f, unsigned component) {
    const struct ir_kernel *old = f->r.old;
    struct ir_builder *b = &f->r.b;
    ir_value pointer = ir_at(old, f->r.id)->args[IR_POINTER_ARG];
    uint32_t root = ir_pointer_root(old, pointer);
    const struct ir_variable *variable = &old->variables.items[root];
    const weft_type *scalar = ir_scalar_type(ir_at(old, pointer)->pointee->dtype);
    uint64_t scale = variable->space == IR_SPACE_PRIVATE ? f->lanes : 1;

    ir_value offset = ir_u32(b, 0);
    uint64_t fixed = component * scalar->size;
    for (const struct ir_inst *step = ir_at(old, pointer); step->op != IR_ADDRESS;
         step = ir_at(old, step->args[0])) {
        uint64_t bytes = ir_pointer_step(old, step);
        if (step->op == IR_FIELD)
            fixed += bytes;
        else
            offset = add_scaled(b, offset, ir_rewrite_value(&f->r, step->args[1]), bytes * scale);
    }
    if (variable->space == IR_SPACE_PRIVATE) {
        offset = add_scaled(b, offset, ir_input(b, IR_GANG_LANE), scalar->size);
        if (f->gangs_overlap)
            offset = add_scaled(b, offset, ir_input(b, IR_LOCAL_INDEX), private_size(variable));
    }
    offset = ir_binary(b, IR_ADD, offset, ir_u32(b, (uint32_t)(f->starts[root] + fixed * scale)));

    uint64_t bindings = old->entry.binding_count;
    uint64_t own = variable->space == IR_SPACE_CONSTANT ? TABLES_VARIABLE : SCRATCH_VARIABLE;
    return ir_emit(b, (struct ir_inst){IR_OFFSET, .args = {offset}, .pointee = scalar,
                                       .immediate = root < bindings ? root : bindings + own});
}

static ir_value flatten_access(struct flattener *f) {
    struct ir_builder *b = &f->r.b;
    struct ir_inst whole = f->r.inst, results = {IR_VECTOR, whole.type, whole.width};
    for (unsigned i = 0; i < MAX(whole.width, 1); i++) {
        struct ir_inst part = whole;
        part.width = 0;
        part.args[IR_POINTER_ARG] = flat_pointer(f, i);
        if (whole.op == IR_STORE && whole.width)
            part.args[IR_VALUE_ARG] = ir_extract(b, whole.args[IR_VALUE_ARG], i);
        results.args[i] = ir_emit(b, part);
    }
    return whole.op == IR_LOAD && whole.width ? ir_emit(b, results) : results.args[0];
}

/* A CPU's ballot gives the one word that its immediate names. */
static ir_value narrow_ballot(struct ir_rewrite *r) {
    r->inst.width = 0;
    ir_value low = ir_rewrite_copy(r), zero = ir_u32(&r->b, 0);
    r->inst.immediate = 1;
    ir_value high = subgroup_size_of(r->old) > 32 ? ir_rewrite_copy(r) : zero;
    return ir_emit(&r->b, (struct ir_inst){IR_VECTOR, WEFT_U32, 4, {low, high, zero, zero}});
}

struct ir_kernel *pass_flatten_memory(struct arena *arena, const struct ir_kernel *kernel,
                                      const struct gang_layout *gang) {
    struct flattener f = {
        .lanes = gang->lanes,
        .gangs_overlap =
            ir_workgroup_threads(kernel) > gang->lanes && ir_has_op(kernel, IR_BARRIER),
        .starts = ARENA_ARRAY(arena, uint64_t, kernel->variables.count),
    };
    struct ir_rewrite *r = &f.r;
    ir_rewrite_begin(r, arena, kernel);
    lay_out(&f);
    while (ir_rewrite_next(r)) {
        if (ir_is(&r->inst, IR_ACCESS))
            r->map[r->id] = flatten_access(&f);
        else if (r->inst.op == IR_BALLOT)
            r->map[r->id] = narrow_ballot(r);
        else if (!ir_is(&r->inst, IR_POINTER))
            r->map[r->id] = ir_rewrite_copy(r);
    }
    return r->b.kernel;
}
