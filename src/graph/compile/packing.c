/* Each piece in turn takes the lowest address that is free throughout its life. A segment tree over
 * the steps keeps the taken addresses as merged spans, so that neither a long chain nor a wide fan
 * takes quadratic time. A few orders of the pieces are tried, until one is good enough. */
#include "graph/compile/packing.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

struct span_of_bytes {
    uint64_t start, end;
};

/* Sorted and apart. */
typedef LIST(struct span_of_bytes) spans;

/* What is taken during all of a tree node's steps, and during any of them. */
struct period {
    spans throughout, ever;
};

struct packer {
    struct arena *arena;
    struct period *tree;
    struct piece *piece;
    LIST(const spans *) obstacles;
};

/* The first span that ends at or after the address. */
static uint32_t spans_search(const spans *taken, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = taken->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (taken->items[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void spans_add(struct arena *arena, spans *taken, struct span_of_bytes span) {
    uint32_t from = spans_search(taken, span.start), to = from, count = taken->count;
    for (; to < count && taken->items[to].start <= span.end; to++)
        span = (struct span_of_bytes){MIN(span.start, taken->items[to].start),
                                      MAX(span.end, taken->items[to].end)};
    if (from == to)
        LIST_PUSH(arena, taken, span);
    memmove(taken->items + from + 1, taken->items + to, (count - to) * sizeof span);
    taken->items[from] = span;
    taken->count = from + 1 + count - to;
}

/* Lists what is in the piece's way, or takes its address, from step `first` to `last`. */
static void visit(struct packer *p, size_t node, uint32_t first, uint32_t last, bool takes) {
    const struct piece *piece = p->piece;
    struct period *period = &p->tree[node];
    struct span_of_bytes span = {piece->address, piece->address + piece->size};
    bool covers = piece->first <= first && last <= piece->last;
    if (piece->last < first || last < piece->first)
        return;
    if (takes)
        spans_add(p->arena, &period->ever, span);
    else
        LIST_PUSH(p->arena, &p->obstacles, covers ? &period->ever : &period->throughout);
    if (takes && covers)
        spans_add(p->arena, &period->throughout, span);
    if (!covers) {
        visit(p, 2 * node, first, first + (last - first) / 2, takes);
        visit(p, 2 * node + 1, first + (last - first) / 2 + 1, last, takes);
    }
}

static uint64_t lowest_free(const struct packer *p, uint64_t block_size) {
    uint64_t address = 0, size = p->piece->size;
    for (uint64_t tried = 1; tried != address;) {
        tried = address;
        if (address % block_size + size > block_size)
            address = round_up(address, block_size);
        LIST_FOR (i, &p->obstacles) {
            const spans *taken = p->obstacles.items[i];
            for (uint32_t at = spans_search(taken, address + 1);
                 at < taken->count && taken->items[at].start < address + size; at++)
                address = taken->items[at].end;
        }
    }
    return address;
}

static uint64_t pack_in_order(struct arena *parent, struct piece **pieces, uint32_t count,
                              uint32_t last_step, uint64_t block_size) {
    struct arena *arena = arena_branch(parent);
    struct packer p = {arena, ARENA_ARRAY(arena, struct period, 4 * (last_step + 1ull))};
    uint64_t extent = 0;
    for (uint32_t i = 0; i < count; i++) {
        p.piece = pieces[i];
        p.obstacles.count = 0;
        visit(&p, 1, 0, last_step, false);
        p.piece->address = lowest_free(&p, block_size);
        visit(&p, 1, 0, last_step, true);
        extent = MAX(extent, p.piece->address + p.piece->size);
    }
    arena_free(arena);
    return extent;
}

struct ranked {
    double key;
    uint32_t place;
    struct piece *piece;
};

static int compare_ranked(const void *one, const void *other) {
    const struct ranked *a = one, *b = other;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key)
                            : (a->place > b->place) - (a->place < b->place);
}

enum order { BY_SIZE, BY_AREA, BY_START, BY_END, BY_LIFE, PLAIN_ORDERS };

static double order_key(enum order order, const struct piece *piece) {
    double size = (double)piece->size, life = piece->last - piece->first + 1;
    double keys[] = {size, size * life, -(double)piece->first, piece->last, life};
    return keys[order];
}

static void sort_pieces(struct piece **pieces, struct ranked *ranked, uint32_t count) {
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (uint32_t i = 0; i < count; i++)
        pieces[i] = ranked[i].piece;
}

static uint64_t most_live(struct arena *arena, struct piece *const *pieces, uint32_t count,
                          uint32_t last_step) {
    uint64_t *changes = ARENA_ARRAY(arena, uint64_t, last_step + 2ull), live = 0, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        changes[pieces[i]->first] += pieces[i]->size;
        changes[pieces[i]->last + 1] -= pieces[i]->size;
    }
    for (uint32_t step = 0; step <= last_step; step++) {
        live += changes[step];
        most = MAX(most, live);
    }
    return most;
}

struct packing pack_pieces(struct arena *arena, struct piece **pieces, uint32_t count,
                           uint64_t block_size) {
    enum { MOST_PLACEMENTS = 200000, MOST_TRIES = 200 };
    if (!count)
        return (struct packing){0};
    struct ranked *ranked = ARENA_ARRAY(arena, struct ranked, count);
    struct piece **best = ARENA_ARRAY(arena, struct piece *, count);
    uint32_t last_step = 0, tries = MIN(PLAIN_ORDERS + MOST_PLACEMENTS / (count + 1), MOST_TRIES);
    for (uint32_t i = 0; i < count; i++)
        last_step = MAX(last_step, pieces[i]->last);
    struct packing packing = {UINT64_MAX, most_live(arena, pieces, count, last_step)};
    for (uint32_t try = 0; try < tries && packing.extent > packing.live + packing.live / 50;
         try++) {
        /* After the plain orders, the pieces that stuck out move toward the front. */
        for (uint32_t i = 0; i < count; i++) {
            bool sticks_out = pieces[i]->address + pieces[i]->size > packing.live;
            double share = (double)(hash_mix(hash_mix(try, i), 0) % 1024) / 1024;
            double moved = sticks_out ? i * share - 1 : i;
            ranked[i] = (struct ranked){try < PLAIN_ORDERS ? order_key(try, pieces[i]) : -moved, i,
                                        pieces[i]};
        }
        sort_pieces(pieces, ranked, count);
        uint64_t extent = pack_in_order(arena, pieces, count, last_step, block_size);
        if (extent < packing.extent)
            memcpy(best, pieces, count * sizeof(struct piece *));
        packing.extent = MIN(extent, packing.extent);
        if (try + 1 == PLAIN_ORDERS) {
            memcpy(pieces, best, count * sizeof(struct piece *));
            pack_in_order(arena, pieces, count, last_step, block_size);
        }
    }
    pack_in_order(arena, best, count, last_step, block_size);
    return packing;
}
