/* Lifetimes, taking memory over in place, and the three heaps. */
#include "graph/compile/blueprint.h"

#include "base/memory.h"

struct placer {
    struct blueprint *bp;
    uint64_t alignment;
    /* For each tensor: */
    uint32_t *last_steps;
    bool *runs_touch;
    LIST(struct piece *) pieces[HEAP_COUNT];
};

static enum heap heap_of(const struct placer *p, const struct tensor *t) {
    const struct blueprint *bp = p->bp;
    if (t->kind == TENSOR_INPUT || bp->fates[t->id].is_output)
        return HEAP_KEPT;
    if (t->kind != TENSOR_DATA && (!bp->constant[t->id] || bp->options.unoptimized))
        return HEAP_INTERMEDIATE;
    return p->runs_touch[t->id] ? HEAP_KEPT : HEAP_FOLDING;
}

static struct slot *add_slot(struct placer *p, enum heap heap, uint64_t size, uint32_t first,
                             uint32_t last) {
    struct slot *slot = ARENA_NEW(p->bp->arena, struct slot);
    bool stays = heap == HEAP_KEPT;
    *slot =
        (struct slot){{round_up(size, p->alignment), stays ? 0 : first, stays ? 0 : last}, heap};
    p->bp->block_size = MAX(p->bp->block_size, slot->piece.size); /* refused later, by its size */
    LIST_PUSH(p->bp->arena, &p->pieces[heap], &slot->piece);
    return slot;
}

static void give_slot(struct placer *p, const struct tensor *t, uint32_t step) {
    if (!p->bp->slots[t->id] && tensor_count(t))
        p->bp->slots[t->id] = add_slot(p, heap_of(p, t), tensor_size(t),
                                       t->kind == TENSOR_DATA ? 0 : step, p->last_steps[t->id]);
}

/* Gives a store the slot of an intermediate that this step is the last to read. */
static void take_over(struct placer *p, uint32_t number, const struct terminal *store) {
    struct graph_step *step = &p->bp->steps.items[number];
    if (heap_of(p, store->tensor) != HEAP_INTERMEDIATE)
        return;
    LIST_FOR (i, &step->touched) {
        const struct tensor *source = step->touched.items[i];
        struct slot *slot = p->bp->slots[source->id];
        if (slot && slot->heap == HEAP_INTERMEDIATE && slot->piece.last == number &&
            fused_can_overwrite(step->fused, store, source)) {
            p->bp->slots[store->tensor->id] = slot;
            slot->piece.last = p->last_steps[store->tensor->id];
            step->is_idle = step->touched.count == 2 && step->fused->dag.nodes.count == 1;
            return;
        }
    }
}

static void place_step(struct placer *p, uint32_t number) {
    struct graph_step *step = &p->bp->steps.items[number];
    if (step->fused && !step->product && !p->bp->options.unoptimized)
        LIST_FOR (i, &step->fused->stores)
            take_over(p, number, &step->fused->stores.items[i]);
    LIST_FOR (i, &step->touched)
        give_slot(p, step->touched.items[i], number);
    if (step->scratch_size)
        step->scratch =
            add_slot(p, step->is_folded ? HEAP_FOLDING : HEAP_INTERMEDIATE,
                     step->scratch_size + SCRATCH_ALIGNMENT - MIN(p->alignment, SCRATCH_ALIGNMENT),
                     number, number);
}

void blueprint_place_memory(struct blueprint *bp) {
    const struct limits *limits = bp->target.limits;
    uint32_t count = bp->tensors.all.count;
    struct placer p = {bp, MAX(limits->binding_alignment, CACHE_LINE),
                       ARENA_ARRAY(bp->arena, uint32_t, count),
                       ARENA_ARRAY(bp->arena, bool, count)};
    bp->slots = ARENA_ARRAY(bp->arena, struct slot *, count);
    bp->block_size = MAX(MIN(limits->max_buffer_size, 1ull << 56) / p.alignment, 1) * p.alignment;
    LIST_FOR (number, &bp->steps) {
        const struct graph_step *step = &bp->steps.items[number];
        LIST_FOR (i, &step->touched) {
            p.last_steps[step->touched.items[i]->id] = number;
            p.runs_touch[step->touched.items[i]->id] |= !step->is_folded;
        }
    }
    LIST_FOR (i, &bp->tensors.inputs)
        give_slot(&p, bp->tensors.inputs.items[i].tensor, 0);
    LIST_FOR (number, &bp->steps)
        place_step(&p, number);
    for (enum heap heap = 0; heap < HEAP_COUNT; heap++)
        bp->heaps[heap] =
            pack_pieces(bp->arena, p.pieces[heap].items, p.pieces[heap].count, bp->block_size);
}
