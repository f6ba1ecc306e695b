/* A term that is only ever seen through one view, such as a transpose or a slice, is computed in
 * that view's shape from views of its operands. Then it can fuse with its users. */
#include "graph/compile/simplify.h"

#include <string.h>

struct sinking {
    const struct view *frame; /* through which all its users see it; at the end, NULL if it stays */
    bool stays;
};

/* How a user in `frame` sees its operand's base. */
static bool seen_through(const struct view *frame, const struct tensor *operand, struct view *out) {
    *out = operand->view;
    return !frame || view_compose(frame, &operand->view, out);
}

static bool can_sink(const struct tensor *t, const struct view *frame) {
    uint64_t count = view_count(frame);
    bool gains = count < tensor_count(t) || (count == tensor_count(t) && !view_is_identity(frame));
    struct view seen;
    for (uint32_t i = 0; gains && i < t->operand_count; i++)
        gains =
            t->operands[i]->kind == TENSOR_LITERAL || seen_through(frame, t->operands[i], &seen);
    return gains;
}

/* What follows a reduction is better left in that one's kernel, and a constant is folded. */
static void pin(struct sinking *sinkings, const struct tensors *tensors, const bool *constant) {
    bool *follows_reduction = ARENA_ARRAY(tensors->arena, bool, tensors->all.count);
    LIST_FOR (id, &tensors->all) {
        const struct tensor *t = tensors->all.items[id];
        bool is_term = t->kind == TENSOR_TERM || (t->kind == TENSOR_COPY && !t->is_changed);
        follows_reduction[id] = t->kind == TENSOR_REDUCE;
        for (uint32_t i = 0; is_term && i < t->operand_count; i++)
            follows_reduction[id] |= follows_reduction[tensor_base(t->operands[i])->id];
        sinkings[id].stays = !is_term || follows_reduction[id] || constant[id];
    }
    LIST_FOR (i, &tensors->outputs)
        sinkings[tensors->outputs.items[i].tensor->id].stays = true;
}

static void note_use(struct arena *arena, struct sinking *sinkings, const struct tensor *user,
                     const struct tensor *operand) {
    struct sinking *base = &sinkings[tensor_base(operand)->id];
    struct view seen;
    base->stays |= user->kind > TENSOR_REDUCE;
    if (base->stays)
        return;
    seen_through(sinkings[user->id].frame, operand, &seen);
    if (base->frame)
        base->stays = memcmp(base->frame, &seen, sizeof seen) != 0;
    else
        base->frame = arena_copy(arena, &seen, sizeof seen);
}

static const struct tensor *framed(struct tensors *copy, const struct tensor *operand,
                                   const struct tensor *base, const struct view *frame) {
    struct tensor seen = *base;
    if (base->kind == TENSOR_LITERAL) {
        seen.view = view_packed(frame);
    } else {
        seen = (struct tensor){TENSOR_VIEW, base->dtype, .operand_count = 1, .operands = &base,
                               .label = operand->label};
        seen_through(frame, operand, &seen.view);
    }
    return tensors_add(copy, seen);
}

struct tensors tensors_sink_views(const struct tensors *original) {
    struct arena *arena = original->arena;
    uint32_t count = original->all.count;
    struct sinking *sinkings = ARENA_ARRAY(arena, struct sinking, count);
    const struct tensor **copies = ARENA_ARRAY(arena, const struct tensor *, count);
    struct tensors copy = {arena};
    pin(sinkings, original, tensors_find_constants(arena, original));
    for (uint32_t id = count; id--;) {
        const struct tensor *t = original->all.items[id];
        if (sinkings[id].stays || !can_sink(t, sinkings[id].frame))
            sinkings[id].frame = NULL;
        for (uint32_t i = 0; t->kind != TENSOR_VIEW && i < t->operand_count; i++)
            note_use(arena, sinkings, t, t->operands[i]);
    }
    LIST_FOR (id, &original->all) {
        struct tensor t = *original->all.items[id];
        const struct view *frame = sinkings[id].frame;
        const struct tensor **operands = ARENA_ARRAY(arena, const struct tensor *, t.operand_count);
        for (uint32_t i = 0; i < t.operand_count; i++) {
            uint32_t base = tensor_base(t.operands[i])->id;
            operands[i] = sinkings[base].frame ? copies[base]
                          : frame              ? framed(&copy, t.operands[i], copies[base], frame)
                                               : copies[t.operands[i]->id];
        }
        t.view = frame ? view_packed(frame) : t.view;
        t.operands = operands;
        copies[id] = tensors_add(&copy, t);
    }
    tensors_copy_ports(&copy, original, copies);
    return copy;
}
