/* An expansion as the bytes that the kernels read. terms.wgsl declares their layout. */
#ifndef WEFT_ORBITAL_PACK_H
#define WEFT_ORBITAL_PACK_H

#include "science/orbital/expansion.h"

enum part { PART_FIELD, PART_SPHERES, PART_TERMS, PART_COEFFICIENTS, PART_COUNT };

/* The kernels take positions from `origin`, and in `units` along each axis. */
struct frame {
    double origin[3], units[3];
};

struct packed {
    char *bytes;
    uint64_t size;
    struct {
        uint64_t offset, size;
    } parts[PART_COUNT]; /* each is aligned for binding on any device */
    uint32_t cluster_count;
    uint64_t row_count; /* of a table of factors */
};

/* The bytes are in the expansion's arena. */
weft_status pack_expansion(struct expansion *expansion, const struct frame *frame,
                           const weft_lattice *lattice, struct packed *packed);

#endif
