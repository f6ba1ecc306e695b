/* Offsets for pieces of memory with known lifetimes. */
#ifndef WEFT_GRAPH_COMPILE_PACKING_H
#define WEFT_GRAPH_COMPILE_PACKING_H

#include "base/arena.h"

struct piece {
    uint64_t size;        /* from 1 to the size of a block */
    uint32_t first, last; /* the steps that it lives through */
    uint64_t address;     /* in blocks that are laid end to end */
};

struct packing {
    uint64_t extent; /* the highest address, plus one */
    uint64_t live;   /* the most bytes that live at once, which no packing can go below */
};

/* Sets the addresses, each a sum of sizes, so that no piece crosses a multiple of `block_size`. */
struct packing pack_pieces(struct arena *arena, struct piece **pieces, uint32_t count,
                           uint64_t block_size);

#endif
