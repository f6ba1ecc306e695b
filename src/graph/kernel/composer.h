/* Writing a group's values in WGSL, a batch of each thread's elements at a time. */
#ifndef WEFT_GRAPH_KERNEL_COMPOSER_H
#define WEFT_GRAPH_KERNEL_COMPOSER_H

#include "formula/sweep/reducers.h"
#include "graph/kernel/source.h"
#include "graph/kernel/tiling.h"

struct composer {
    struct kernel_source source;
    const struct fused *fused;
    const struct dag *dag;
    struct tiling tiling;
    bool as_gpu;
    uint32_t *rounds;   /* for each node, those of reductions that it waits for */
    const char **names; /* for each turn of a batch, and each node */
    /* The turn that is being written. */
    uint64_t turn;
    const char *column;
    bool is_ragged; /* some lanes are past the row's end */
};

struct composer composer_start(struct arena *arena, const struct fused *fused,
                               struct tiling tiling);

/* Writes the functions that load and store each terminal. */
void compose_accessors(struct composer *c);

/* The name of a node's value in the current turn, which is computed if it has none yet. */
const char *compose_value(struct composer *c, uint32_t id);

/* The values that a round of reductions makes known for the whole row. These go outside every loop,
 * since later passes use them too. */
void compose_row_values(struct composer *c, uint32_t round);

void compose_stores(struct composer *c, bool per_row);

/* A batch of turns from the column `first`. Its states are joined plainly, and only their sum is
 * added with care. The turns from `first_ragged` on may pass the row's end. */
void compose_batch(struct composer *c, uint32_t round, const char *first, uint32_t first_ragged);

/* Takes each of the thread's elements into the states s<id> of a round's reductions, or with round
 * 0 stores them. */
void compose_pass(struct composer *c, uint32_t round);

static inline bool is_reduction_of(const struct composer *c, uint32_t id, uint32_t round) {
    return op_is_reduction(dag_node(c->dag, id)->op) && c->rounds[id] == round;
}

#endif
