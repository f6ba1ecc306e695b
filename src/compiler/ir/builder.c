/* Appending, sharing and regions. The shorthands for each kind of instruction are in values.c. */
#include "compiler/ir/builder.h"

#include "compiler/ir/simplify.h"

#include <string.h>

static ir_value current_arm(const struct ir_builder *b) {
    return b->open.count ? LIST_LAST(&b->open).arm : 0;
}

static ir_value append(struct ir_builder *b, struct ir_inst inst) {
    struct ir_kernel *kernel = b->kernel;
    if (kernel->insts.count >= IR_MAX_INSTRUCTIONS)
        source_fail(b->arena, kernel->source, b->span,
                    "the kernel expands to more than %d operations once its calls are inlined",
                    IR_MAX_INSTRUCTIONS);
    struct ir_knowledge known = {
        .arm = inst.op == IR_CONSTANT ? 0 : current_arm(b),
        .greatest = inst.type == WEFT_U32 ? ir_greatest(b, &inst) : UINT32_MAX,
    };
    inst.span = b->span;
    LIST_PUSH(kernel->workspace, &b->known, known);
    LIST_PUSH(kernel->workspace, &kernel->insts, inst);
    return kernel->insts.count - 1;
}

void ir_builder_init(struct ir_builder *b, struct arena *arena, const struct source *source) {
    *b = (struct ir_builder){.arena = arena, .kernel = ARENA_NEW(arena, struct ir_kernel)};
    b->kernel->source = source;
    b->kernel->workspace = arena_branch(arena);
    append(b, (struct ir_inst){IR_NONE});
}

uint32_t ir_add_variable(struct ir_builder *b, struct ir_variable variable) {
    LIST_PUSH(b->arena, &b->kernel->variables, variable);
    return b->kernel->variables.count - 1;
}

uint32_t ir_add_local(struct ir_builder *b, weft_dtype type) {
    LIST_PUSH(b->arena, &b->kernel->locals, (uint8_t)type);
    return b->kernel->locals.count - 1;
}

bool ir_is_visible(const struct ir_builder *b, ir_value value) {
    return !b->known.items[b->known.items[value].arm].closed;
}

bool ir_has_exited(const struct ir_builder *b) {
    return b->open.count && LIST_LAST(&b->open).exit;
}

static uint64_t hash_inst(const struct ir_inst *inst) {
    uint64_t hash = hash_mix((uint64_t)inst->op << 8 | inst->type, 0);
    hash = hash_mix(hash, inst->immediate);
    hash = hash_mix(hash, (uint64_t)inst->args[0] << 32 | inst->args[1]);
    return hash_mix(hash, (uint64_t)inst->args[2] << 32 | inst->args[3]);
}

static bool same_inst(const struct ir_inst *a, const struct ir_inst *b) {
    return a->op == b->op && a->type == b->type && a->width == b->width &&
           a->immediate == b->immediate && a->pointee == b->pointee &&
           !memcmp(a->args, b->args, sizeof a->args);
}

static ir_value share(struct ir_builder *b, struct ir_inst inst) {
    uint64_t hash = hash_inst(&inst);
    struct hash_probe probe = hash_probe(&b->shared, hash);
    for (ir_value id; (id = hash_next(&probe));) {
        const struct ir_inst *earlier = ir_at(b->kernel, id);
        if (earlier->op != IR_NONE && !same_inst(earlier, &inst))
            continue;
        if (earlier->op == IR_NONE || !ir_is_visible(b, id)) {
            id = append(b, inst);
            hash_replace(&probe, id);
        }
        return id;
    }
    ir_value id = append(b, inst);
    hash_insert(b->kernel->workspace, &b->shared, hash, id);
    return id;
}

/* A condition that an enclosing branch has decided is a constant. */
static ir_value apply_fact(struct ir_builder *b, ir_value value) {
    struct ir_knowledge known = b->known.items[value];
    return known.has_fact && !b->known.items[known.fact_arm].closed ? ir_bool(b, known.fact)
                                                                    : value;
}

static void learn(struct ir_builder *b, ir_value condition, bool fact) {
    const struct ir_inst *inst = ir_at(b->kernel, condition);
    if (inst->op == IR_NOT) {
        condition = inst->args[0];
        fact = !fact;
    }
    struct ir_knowledge *known = &b->known.items[condition];
    bool holds = known->has_fact && !b->known.items[known->fact_arm].closed;
    if (!holds && ir_at(b->kernel, condition)->op != IR_CONSTANT) {
        known->has_fact = true;
        known->fact = fact;
        known->fact_arm = current_arm(b);
    }
}

static ir_value skipped_access(struct ir_builder *b, struct ir_inst inst) {
    ir_value zero = ir_constant(b, inst.type, 0);
    if (!inst.width)
        return zero;
    struct ir_inst vector = {IR_VECTOR, inst.type, inst.width};
    for (unsigned i = 0; i < inst.width; i++)
        vector.args[i] = zero;
    return share(b, vector);
}

ir_value ir_emit(struct ir_builder *b, struct ir_inst inst) {
    if (inst.op == IR_CONSTANT)
        return share(b, inst);
    if (ir_is(&inst, IR_PURE)) {
        ir_value simpler = ir_simplify(b, &inst);
        return apply_fact(b, simpler ? simpler : share(b, inst));
    }
    if (ir_is(&inst, IR_ACCESS)) {
        uint64_t guard;
        if (ir_constant_bits(b, inst.args[IR_GUARD_ARG], &guard) && !guard)
            return skipped_access(b, inst);
        uint32_t variable = ir_pointer_root(b->kernel, inst.args[IR_POINTER_ARG]);
        const struct ir_variable *root = &b->kernel->variables.items[variable];
        bool may_change = root->space == IR_SPACE_STORAGE ? root->writable
                                                          : root->space == IR_SPACE_WORKGROUP ||
                                                                root->space == IR_SPACE_PRIVATE;
        if (inst.op == IR_LOAD && !may_change)
            return share(b, inst);
    }
    return append(b, inst);
}

static ir_value open_region(struct ir_builder *b, struct ir_inst inst) {
    ir_value id = append(b, inst);
    LIST_PUSH(b->arena, &b->open, (struct ir_open_region){id, id});
    return id;
}

static struct ir_open_region close_arm(struct ir_builder *b) {
    struct ir_open_region region = b->open.items[--b->open.count];
    b->known.items[region.arm].closed = true;
    for (ir_value id = region.exit + 1; region.exit && id < b->kernel->insts.count; id++)
        if (ir_at(b->kernel, id)->op != IR_CONSTANT)
            *ir_at(b->kernel, id) = (struct ir_inst){IR_NONE};
    return region;
}

void ir_if(struct ir_builder *b, ir_value condition) {
    open_region(b, (struct ir_inst){IR_IF, .args = {condition}});
    learn(b, condition, true);
}

void ir_else(struct ir_builder *b) {
    ir_value opener = close_arm(b).opener;
    ir_value id = append(b, (struct ir_inst){IR_ELSE, .immediate = opener});
    LIST_PUSH(b->arena, &b->open, (struct ir_open_region){opener, id});
    learn(b, ir_at(b->kernel, opener)->args[0], false);
}

ir_value ir_block(struct ir_builder *b) {
    return open_region(b, (struct ir_inst){IR_BLOCK});
}

ir_value ir_loop(struct ir_builder *b) {
    return open_region(b, (struct ir_inst){IR_LOOP});
}

void ir_end(struct ir_builder *b) {
    struct ir_open_region region = close_arm(b);
    ir_value id = append(b, (struct ir_inst){IR_END, .immediate = region.opener});
    struct ir_inst *opener = ir_at(b->kernel, region.opener);
    opener->immediate = id;
    if (opener->op == IR_IF && region.exit)
        learn(b, opener->args[0], region.arm != region.opener);
}

void ir_exit(struct ir_builder *b, ir_value target) {
    if (!ir_has_exited(b)) {
        ir_value id = append(b, (struct ir_inst){IR_EXIT, .immediate = target});
        LIST_LAST(&b->open).exit = id;
    }
}
