#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

static const weft_type word_type = {WEFT_TYPE_ATOMIC, WEFT_U32, "atomic<u32>", 4, 4};
static const weft_type words_type = {WEFT_TYPE_ARRAY, WEFT_U32, "array<atomic<u32>>", 4, 4, 0, 4,
                                     &word_type};

static weft_binding *make_binding(struct arena *arena, const weft_entry *entry) {
    weft_binding *binding = ARENA_NEW(arena, weft_binding);
    *binding = (weft_binding){"the printed messages", .writable = true, .type = &words_type};
    for (size_t i = 0; i < entry->binding_count; i++)
        if (!entry->bindings[i]->group)
            binding->binding = MAX(binding->binding, entry->bindings[i]->binding + 1);
    return binding;
}

static ir_value update(struct ir_builder *b, uint32_t buffer, enum ir_atomic kind, ir_value index,
                       ir_value value, ir_value guard) {
    ir_value word = ir_element(b, ir_address(b, buffer), index);
    return ir_emit(
        b, (struct ir_inst){IR_ATOMIC, WEFT_U32, .args = {word, guard, value}, .immediate = kind});
}

/* Gives the index of the message's first value, or 0 if there is no room for it. Neither counter is
 * raised once it is large, so that neither wraps. */
static ir_value begin_message(struct ir_builder *b, uint32_t buffer, uint32_t id, uint32_t words) {
    ir_value yes = ir_bool(b, true), zero = ir_u32(b, 0), size = ir_u32(b, words + 1);
    ir_value room = ir_binary(b, IR_SUB, ir_length(b, buffer), ir_u32(b, PRINT_FIRST_MESSAGE));
    ir_value taken = ir_u32(b, PRINT_WORDS_TAKEN), dropped = ir_u32(b, PRINT_MESSAGES_DROPPED);

    ir_value tries = ir_binary(b, IR_LT, update(b, buffer, IR_ATOMIC_LOAD, taken, 0, yes), room);
    ir_value start = update(b, buffer, IR_ATOMIC_ADD, taken, size, tries);
    ir_value starts = ir_binary(b, IR_AND, tries, ir_binary(b, IR_LT, start, room));
    ir_value left = ir_binary(b, IR_SUB, room, start);
    ir_value fits = ir_binary(b, IR_AND, starts, ir_binary(b, IR_LE, size, left));
    ir_value place = ir_binary(b, IR_ADD, start, ir_u32(b, PRINT_FIRST_MESSAGE));
    update(b, buffer, IR_ATOMIC_STORE, place, ir_select(b, fits, ir_u32(b, id + 1), zero), starts);

    ir_value lost = ir_unary(b, IR_NOT, fits);
    ir_value so_far = update(b, buffer, IR_ATOMIC_LOAD, dropped, 0, lost);
    update(b, buffer, IR_ATOMIC_ADD, dropped, ir_u32(b, 1),
           ir_binary(b, IR_AND, lost, ir_binary(b, IR_LT, so_far, ir_u32(b, INT32_MAX))));
    return ir_select(b, fits, ir_binary(b, IR_ADD, place, ir_u32(b, 1)), zero);
}

struct ir_kernel *pass_write_prints(struct arena *arena, const struct ir_kernel *kernel,
                                    const uint32_t *ids) {
    struct ir_rewrite r;
    struct ir_builder *b = &r.b;
    ir_rewrite_begin(&r, arena, kernel);
    uint32_t buffer = ir_rewrite_add_binding(&r, make_binding(arena, &kernel->entry));
    while (ir_rewrite_next(&r)) {
        uint32_t index = (uint32_t)r.inst.immediate;
        const ir_value *args = r.inst.args;
        ir_rewrite_renumber(&r);
        if (r.inst.op == IR_PRINT)
            r.map[r.id] = begin_message(b, buffer, ids ? ids[index] : index,
                                        print_format_words(kernel->prints.items[index]));
        else if (r.inst.op == IR_PRINT_WORD)
            update(b, buffer, IR_ATOMIC_STORE, ir_binary(b, IR_ADD, args[0], ir_u32(b, index)),
                   args[1], ir_binary(b, IR_NE, args[0], ir_u32(b, 0)));
        else
            r.map[r.id] = ir_rewrite_copy(&r);
    }
    return b->kernel;
}
