/* The WGSL of a pair kernel. */
#ifndef WEFT_PAIRS_KERNEL_H
#define WEFT_PAIRS_KERNEL_H

#include "science/pairs/term.h"
#include "weft/kernel.h"

/* All are powers of two. */
struct workgroup {
    uint32_t threads;
    uint32_t held; /* the rows of each thread of a sum: 1 or 4 */
    uint32_t tile; /* the points in workgroup memory, at most `threads` */
};

enum { BINDING_LAUNCH, BINDING_NUMBERS, BINDING_ROWS, BINDING_COLUMNS, BINDING_RESULTS, BINDINGS };

/* As tiles.wgsl declares it. */
struct launch_uniform {
    uint32_t rows, columns, strip, strips;
    int32_t first_omitted, last_omitted;
    uint32_t padding[2];
};

weft_status pair_kernel_create(weft_device *device, const struct problem *problem,
                               const struct term *term, struct workgroup workgroup,
                               weft_kernel **out_kernel);

#endif
