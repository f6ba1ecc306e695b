/* Choosing a kernel's workgroups and cells. The bits of a sum depend on the choice, so it does not
 * depend on timing or on the number of cores. */
#ifndef WEFT_PAIRS_SHAPE_H
#define WEFT_PAIRS_SHAPE_H

#include "science/pairs/kernel.h"
#include "science/pairs/tiling.h"

enum { LARGEST_BLOCK = 512 };

struct shape {
    struct workgroup workgroup;
    struct demand demand;
};

struct shape shape_choose(const struct job *job, const struct problem *problem,
                          const struct term *term, const weft_array *result);

weft_grid shape_groups(const struct shape *shape, weft_reduce reduce, uint64_t rows,
                       uint64_t columns);

/* The work as the planner sees it, before it has a device. */
struct work shape_work(const struct problem *problem, const struct term *term,
                       const weft_array *result);

#endif
