#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

/* One scalar of a variable, and the local that takes its place. */
struct leaf {
    uint32_t variable;
    uint64_t offset;
    weft_dtype type;
    uint32_t local;
    uint32_t sibling; /* the variable's previous leaf, or 0 */
};

struct candidate {
    bool stays_in_memory, declared;
    uint32_t last_leaf;
};

struct promoter {
    struct ir_rewrite r;
    struct candidate *variables;
    LIST(struct leaf) leaves; /* the first is unused */
    struct hash_index index;
};

static bool constant_offset(const struct ir_kernel *kernel, ir_value pointer, uint64_t *offset) {
    *offset = 0;
    for (const struct ir_inst *step = ir_at(kernel, pointer); step->op != IR_ADDRESS;
         step = ir_at(kernel, step->args[0])) {
        const struct ir_inst *index = ir_at(kernel, step->args[1]);
        if (step->op == IR_ELEMENT && index->op != IR_CONSTANT)
            return false;
        *offset += ir_pointer_step(kernel, step) * (step->op == IR_ELEMENT ? index->immediate : 1);
    }
    return true;
}

/* The local for one component of an old access. */
static uint32_t local_for(struct promoter *p, const struct ir_inst *access, unsigned component) {
    struct arena *arena = p->r.b.arena;
    ir_value pointer = access->args[IR_POINTER_ARG];
    struct leaf leaf = {ir_pointer_root(p->r.old, pointer), .type = access->type};
    constant_offset(p->r.old, pointer, &leaf.offset);
    leaf.offset += component * ir_scalar_type(leaf.type)->size;

    uint64_t hash = hash_mix(hash_mix(0, leaf.variable), leaf.offset);
    struct hash_probe probe = hash_probe(&p->index, hash);
    for (uint32_t id; (id = hash_next(&probe));) {
        const struct leaf *known = &p->leaves.items[id];
        if (known->variable == leaf.variable && known->offset == leaf.offset &&
            known->type == leaf.type)
            return known->local;
    }
    leaf.local = ir_add_local(&p->r.b, leaf.type);
    leaf.sibling = p->variables[leaf.variable].last_leaf;
    p->variables[leaf.variable].last_leaf = p->leaves.count;
    hash_insert(arena, &p->index, hash, p->leaves.count);
    LIST_PUSH(arena, &p->leaves, leaf);
    return leaf.local;
}

static struct candidate *root_of(const struct promoter *p, const struct ir_inst *access) {
    return &p->variables[ir_pointer_root(p->r.old, access->args[IR_POINTER_ARG])];
}

static void find_leaves(struct promoter *p, const struct ir_kernel *kernel) {
    LIST_FOR (i, &kernel->variables)
        p->variables[i].stays_in_memory = kernel->variables.items[i].space != IR_SPACE_PRIVATE;
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        uint64_t offset;
        if (inst->op == IR_DECLARE)
            p->variables[inst->immediate].declared = true;
        if (ir_is(inst, IR_ACCESS) && (!constant_offset(kernel, inst->args[0], &offset) ||
                                       ir_at(kernel, inst->args[IR_GUARD_ARG])->op != IR_CONSTANT))
            root_of(p, inst)->stays_in_memory = true;
    }
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (ir_is(inst, IR_ACCESS) && !root_of(p, inst)->stays_in_memory)
            for (unsigned i = 0; i < MAX(inst->width, 1); i++)
                local_for(p, inst, i);
    }
}

static void zero_leaves(struct promoter *p, const struct candidate *variable) {
    for (uint32_t id = variable->last_leaf; id; id = p->leaves.items[id].sibling) {
        const struct leaf *leaf = &p->leaves.items[id];
        ir_set(&p->r.b, leaf->local, ir_constant(&p->r.b, leaf->type, 0));
    }
}

static ir_value promote_access(struct promoter *p, const struct ir_inst *old) {
    struct ir_builder *b = &p->r.b;
    struct ir_inst loaded = {IR_VECTOR, old->type, old->width};
    ir_value stored = p->r.inst.args[IR_VALUE_ARG];
    for (unsigned i = 0; i < MAX(old->width, 1); i++) {
        uint32_t local = local_for(p, old, i);
        if (old->op == IR_LOAD)
            loaded.args[i] = ir_get(b, local);
        else
            ir_set(b, local, old->width ? ir_extract(b, stored, i) : stored);
    }
    return old->op == IR_LOAD && old->width ? ir_emit(b, loaded) : loaded.args[0];
}

struct ir_kernel *pass_promote_variables(struct arena *arena, const struct ir_kernel *kernel) {
    struct promoter p = {.variables =
                             ARENA_ARRAY(arena, struct candidate, kernel->variables.count)};
    struct ir_rewrite *r = &p.r;
    ir_rewrite_begin(r, arena, kernel);
    LIST_PUSH(arena, &p.leaves, (struct leaf){0});
    find_leaves(&p, kernel);
    LIST_FOR (i, &kernel->variables)
        if (!p.variables[i].declared)
            zero_leaves(&p, &p.variables[i]);

    while (ir_rewrite_next(r)) {
        const struct ir_inst *old = ir_at(kernel, r->id);
        if (old->op == IR_DECLARE && !p.variables[old->immediate].stays_in_memory)
            zero_leaves(&p, &p.variables[old->immediate]);
        else if (ir_is(old, IR_ACCESS) && !root_of(&p, old)->stays_in_memory)
            r->map[r->id] = promote_access(&p, old);
        else
            r->map[r->id] = ir_rewrite_copy(r);
    }
    return r->b.kernel;
}
