/* Loads, stores and atomics. A pointer is formed at each access. */
#include "compiler/emit/spirv.h"

struct access {
    const struct ir_inst *inst;
    const weft_type *pointee;
    const struct spirv_place *place;
    weft_dtype stored;
    spirv_id pointer, stored_type;
    spirv_id guard; /* if it is given and false, the pointer leads to the first element */
};

static spirv_id index_of(struct spirv_emitter *e, const struct access *a,
                         const struct ir_inst *step) {
    struct spirv_writer *w = &e->w;
    if (step->op == IR_FIELD)
        return spirv_u32(w, (uint32_t)step->immediate);
    spirv_id index = spirv_operand(e, step, 1);
    bool in_range = ir_at(e->kernel, step->args[1])->op == IR_CONSTANT &&
                    ir_at(e->kernel, step->args[0])->pointee->count;
    if (!a->guard || in_range)
        return index;
    return SPIRV_VALUE(w, SpirvOpSelect, spirv_type(w, WEFT_U32, 0), a->guard, index,
                       spirv_u32(w, 0));
}

static void add_indices(struct spirv_emitter *e, const struct access *a, spirv_words *chain,
                        const struct ir_inst *step) {
    if (step->op == IR_ADDRESS)
        return;
    add_indices(e, a, chain, ir_at(e->kernel, step->args[0]));
    LIST_PUSH(e->w.arena, chain, index_of(e, a, step));
}

static spirv_id form_pointer(struct spirv_emitter *e, const struct access *a) {
    struct spirv_writer *w = &e->w;
    const struct spirv_place *place = a->place;
    spirv_id root = place->root;
    if (!root)
        root =
            SPIRV_VALUE(w, SpirvOpBitcast, spirv_pointer_type(w, place->storage_class, place->type),
                        spirv_load_argument(e, place->address_member, 2));
    spirv_words chain = {0};
    LIST_PUSH(w->arena, &chain, root);
    if (place->member)
        LIST_PUSH(w->arena, &chain, place->member);
    add_indices(e, a, &chain, ir_at(e->kernel, a->inst->args[IR_POINTER_ARG]));
    if (chain.count == 1)
        return root;
    return spirv_define(w, SPIRV_CODE, SpirvOpAccessChain,
                        spirv_pointer_type(w, place->storage_class, a->stored_type),
                        (struct spirv_operands){chain.items, chain.count});
}

/* Between a value and what stands for it in memory. */
static spirv_id recast(struct spirv_writer *w, spirv_id value, weft_dtype from, weft_dtype to,
                       unsigned width) {
    if (from == to)
        return value;
    unsigned op = dtype_bits(from) == dtype_bits(to) ? SpirvOpBitcast : SpirvOpUConvert;
    return SPIRV_VALUE(w, op, spirv_type(w, to, width), value);
}

static spirv_id stored_operand(struct spirv_emitter *e, const struct access *a, unsigned index) {
    return recast(&e->w, spirv_operand(e, a->inst, index), a->inst->type, a->stored,
                  a->inst->width);
}

/* Through an address there is no variable to decorate, so the access says it all. */
static spirv_id transfer(struct spirv_emitter *e, const struct access *a) {
    enum { BINDING_ALIGNMENT = 16 };
    uint32_t words[4] = {a->pointer};
    size_t count = 1;
    if (a->inst->op == IR_STORE)
        words[count++] = stored_operand(e, a, IR_VALUE_ARG);
    if (!a->place->root) {
        words[count++] =
            SpirvMemoryAccessAlignedMask | (a->place->coherent ? SpirvMemoryAccessVolatileMask : 0);
        words[count++] = (uint32_t)MIN(a->pointee->align, BINDING_ALIGNMENT);
    }
    struct spirv_operands operands = {words, count};
    if (a->inst->op == IR_LOAD)
        return spirv_define(&e->w, SPIRV_CODE, SpirvOpLoad, a->stored_type, operands);
    spirv_put(&e->w, SPIRV_CODE, SpirvOpStore, operands);
    return 0;
}

/* Tries until no other invocation has come between. The bits are compared, so a NaN ends it too. */
static spirv_id add_by_exchange(struct spirv_emitter *e, const struct access *a, spirv_id scope) {
    struct spirv_writer *w = &e->w;
    spirv_id type = a->stored_type, relaxed = spirv_u32(w, 0), before = w->label;
    spirv_id header = spirv_new_id(w), again = spirv_new_id(w), done = spirv_new_id(w);
    spirv_id found = spirv_new_id(w);
    spirv_id first = SPIRV_VALUE(w, SpirvOpAtomicLoad, type, a->pointer, scope, relaxed);
    spirv_branch(w, header);

    spirv_begin_block(w, header);
    spirv_id expected = SPIRV_VALUE(w, SpirvOpPhi, type, first, before, found, again);
    spirv_id sum = SPIRV_VALUE(w, SpirvOpFAdd, spirv_type(w, WEFT_F32, 0),
                               recast(w, expected, WEFT_U32, WEFT_F32, 0),
                               spirv_operand(e, a->inst, IR_VALUE_ARG));
    SPIRV_DECORATE(w, sum, SpirvDecorationNoContraction);
    SPIRV_DO(w, SpirvOpAtomicCompareExchange, type, found, a->pointer, scope, relaxed, relaxed,
             recast(w, sum, WEFT_F32, WEFT_U32, 0), expected);
    spirv_id stored = SPIRV_VALUE(w, SpirvOpIEqual, spirv_type(w, WEFT_BOOL, 0), found, expected);
    SPIRV_DO(w, SpirvOpLoopMerge, done, again, 0);
    SPIRV_DO(w, SpirvOpBranchConditional, stored, done, again);

    spirv_begin_block(w, again);
    spirv_branch(w, header);
    spirv_begin_block(w, done);
    return found;
}

static unsigned atomic_op(struct spirv_writer *w, const struct ir_inst *inst) {
    static const unsigned ops[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_EXCHANGE] = SpirvOpAtomicExchange, [IR_ATOMIC_ADD] = SpirvOpAtomicIAdd,
        [IR_ATOMIC_MIN] = SpirvOpAtomicUMin,          [IR_ATOMIC_MAX] = SpirvOpAtomicUMax,
        [IR_ATOMIC_AND] = SpirvOpAtomicAnd,           [IR_ATOMIC_OR] = SpirvOpAtomicOr,
        [IR_ATOMIC_XOR] = SpirvOpAtomicXor,
    };
    if (inst->type == WEFT_F32 && inst->immediate == IR_ATOMIC_ADD) {
        spirv_require(w, SpirvCapabilityAtomicFloat32AddEXT);
        return SpirvOpAtomicFAddEXT;
    }
    if (dtype_is_signed(inst->type) && inst->immediate == IR_ATOMIC_MIN)
        return SpirvOpAtomicSMin;
    if (dtype_is_signed(inst->type) && inst->immediate == IR_ATOMIC_MAX)
        return SpirvOpAtomicSMax;
    return ops[inst->immediate];
}

static spirv_id atomic(struct spirv_emitter *e, const struct access *a) {
    struct spirv_writer *w = &e->w;
    bool of_workgroup = a->place->storage_class == SpirvStorageClassWorkgroup;
    spirv_id scope = spirv_u32(w, of_workgroup ? SpirvScopeWorkgroup : SpirvScopeDevice);
    spirv_id type = a->stored_type, relaxed = spirv_u32(w, 0);
    uint64_t kind = a->inst->immediate;
    if (dtype_bits(a->stored) == 64)
        spirv_require(w, SpirvCapabilityInt64Atomics);
    if (kind == IR_ATOMIC_LOAD)
        return SPIRV_VALUE(w, SpirvOpAtomicLoad, type, a->pointer, scope, relaxed);
    if (kind == IR_ATOMIC_ADD && a->stored != a->inst->type)
        return add_by_exchange(e, a, scope);
    spirv_id value = stored_operand(e, a, IR_VALUE_ARG);
    if (kind == IR_ATOMIC_STORE) {
        SPIRV_DO(w, SpirvOpAtomicStore, a->pointer, scope, relaxed, value);
        return 0;
    }
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE)
        return SPIRV_VALUE(w, SpirvOpAtomicCompareExchange, type, a->pointer, scope, relaxed,
                           relaxed, value, stored_operand(e, a, IR_EXPECTED_ARG));
    return SPIRV_VALUE(w, atomic_op(w, a->inst), type, a->pointer, scope, relaxed, value);
}

static spirv_id perform(struct spirv_emitter *e, struct access *a) {
    const struct ir_inst *inst = a->inst;
    a->stored = spirv_stored_dtype(e, a->pointee);
    a->stored_type = spirv_type(&e->w, a->stored, inst->width);
    a->pointer = form_pointer(e, a);
    spirv_id result = inst->op == IR_ATOMIC ? atomic(e, a) : transfer(e, a);
    return result ? recast(&e->w, result, a->stored, inst->type, inst->width) : 0;
}

/* With no branch between them, loads from buffers are in flight together. A binding always holds
 * one element. */
static spirv_id load_and_select(struct spirv_emitter *e, struct access *a, spirv_id guard) {
    spirv_id type = spirv_type(&e->w, a->inst->type, a->inst->width);
    a->guard = guard;
    spirv_id loaded = perform(e, a);
    return SPIRV_VALUE(&e->w, SpirvOpSelect, type, guard, loaded, spirv_zero(&e->w, type));
}

static spirv_id perform_if(struct spirv_emitter *e, struct access *a, spirv_id guard) {
    struct spirv_writer *w = &e->w;
    spirv_id skipping = w->label, merge = spirv_new_id(w);
    spirv_begin_if(w, guard, merge, merge);
    spirv_id result = perform(e, a), performing = w->label;
    spirv_branch(w, merge);
    spirv_begin_block(w, merge);
    if (!result)
        return 0;
    spirv_id type = spirv_type(w, a->inst->type, a->inst->width);
    return SPIRV_VALUE(w, SpirvOpPhi, type, result, performing, spirv_zero(w, type), skipping);
}

spirv_id spirv_access(struct spirv_emitter *e, const struct ir_inst *inst) {
    ir_value pointer = inst->args[IR_POINTER_ARG];
    struct access a = {inst, ir_at(e->kernel, pointer)->pointee,
                       &e->places[ir_pointer_root(e->kernel, pointer)]};
    if (ir_at(e->kernel, inst->args[IR_GUARD_ARG])->op == IR_CONSTANT)
        return perform(e, &a);
    spirv_id guard = spirv_operand(e, inst, IR_GUARD_ARG);
    if (inst->op == IR_LOAD && a.place->storage_class == SpirvStorageClassStorageBuffer &&
        !e->target->is_llvmpipe) /* see pass_mend_llvmpipe() */
        return load_and_select(e, &a, guard);
    return perform_if(e, &a, guard);
}
