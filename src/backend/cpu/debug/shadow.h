/* Who has read and written each part of a variable, which is what races are judged by.
 *
 * Two accesses race if they share a cell, either writes, they are by different invocations, and no
 * barrier of one workgroup lies between them. A cell keeps its latest write and two reads, chosen
 * so that a later write which races with any read races with one of those. So the order in which
 * the interpreter happened to run the invocations does not matter. */
#ifndef WEFT_CPU_SHADOW_H
#define WEFT_CPU_SHADOW_H

#include "base/common.h"

#include <stdatomic.h>

/* An invocation's number and a probe's, plus 1 so that 0 is none. */
typedef uint64_t mark;
enum { PROBE_BITS = 21 };

static inline mark mark_of(uint64_t invocation, uint32_t probe) {
    return invocation << PROBE_BITS | (probe + 1);
}

static inline uint64_t mark_invocation(mark made) {
    return made >> PROBE_BITS;
}

static inline uint32_t mark_probe(mark made) {
    return (uint32_t)(made & ((1u << PROBE_BITS) - 1)) - 1;
}

struct cell {
    mark write, reads[2];
    uint32_t write_epoch, read_epoch; /* the barriers that their workgroups had passed */
};

enum { RUN_CELLS = 32 };

/* While neighbouring invocations only ever touch a run's cells in order, the first stands for all,
 * and the cells' own memory is never touched. */
struct run {
    struct cell first;
    bool apart;
    atomic_bool busy;
};

struct shadow {
    struct run *runs; /* NULL for a variable that cannot race */
    struct cell *cells;
    uint64_t run_count;
    unsigned cell_shift;         /* from bytes to cells */
    bool is_touched, is_written; /* since it was cleared */
    bool is_shared;              /* between threads */
};

weft_status shadow_create(struct shadow *shadow, uint64_t size, unsigned cell_shift,
                          bool is_shared);
void shadow_clear(struct shadow *shadow);
void shadow_free(const struct shadow *shadow);

/* One access by each active lane of a gang. */
struct touch {
    const uint32_t *offsets, *active;
    uint32_t lanes, size;
    mark first; /* that of lane 0; the others' invocations follow */
    uint32_t epoch;
    unsigned
        group_shift; /* from a mark to its workgroup, or its invocation if it has no barriers */
    bool writes;
    void (*report)(void *context, mark later, mark earlier, uint32_t offset);
    void *context;
};

void shadow_touch(struct shadow *shadow, const struct touch *touch);

#endif
