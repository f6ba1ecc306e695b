/* One side of the pairs, and the records that a kernel reads for its points. */
#ifndef WEFT_PAIRS_POINTS_H
#define WEFT_PAIRS_POINTS_H

#include "base/arena.h"
#include "weft/pairs.h"

/* One number of a record. */
struct slot {
    const char *name;
    const weft_array *array; /* NULL for a coordinate of the lattice */
    unsigned axis;           /* of the lattice */
    double origin;           /* is taken off */
};

struct points {
    weft_points given;
    const char *title; /* for messages */
    weft_array shape;  /* of each field */
    uint64_t count;
    LIST(struct slot) slots; /* r's coordinates come first */
};

/* Checks the caller's description. */
weft_status points_init(struct points *points, const weft_points *given, const char *title);

/* False if there is no field of that name. */
bool points_find(const struct points *points, const char *name, struct slot *out_slot);

/* Whether two sides of one set have the same fields in their records. */
bool points_same_slots(const struct points *a, const struct points *b);

/* A record is padded to whole vectors of four. */
static inline uint32_t points_quads(const struct points *points) {
    return (uint32_t)MAX(divide_up(points->slots.count, 4), 1);
}

static inline uint64_t points_record_size(const struct points *points, weft_dtype real) {
    return 4 * weft_dtype_size(real) * points_quads(points);
}

/* Fails if a field has no memory, or has an integer that `real` cannot hold. */
weft_status points_check_values(const struct points *points, weft_dtype real);

/* Where coordinates are narrowed to f32, moves their origin to the nearest corner of the box round
 * both sides, so that distances lose nothing to points that all lie far from it. */
void points_choose_origin(struct points *rows, struct points *columns, uint32_t dimensions);

/* Writes `count` records. Those past the last point are zeros. */
void points_pack(const struct points *points, weft_dtype real, uint64_t first, uint64_t count,
                 void *records);

void points_drop_pages(const struct points *points, uint64_t first, uint64_t count);

#endif
