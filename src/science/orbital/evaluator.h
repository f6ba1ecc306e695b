/* The kernels that compute a field, and what they keep on a device. */
#ifndef WEFT_ORBITAL_EVALUATOR_H
#define WEFT_ORBITAL_EVALUATOR_H

#include "plan/job.h"
#include "runtime/runtime.h"
#include "science/orbital/pack.h"

enum method { METHOD_SEPARATED, METHOD_SKEWED, METHOD_POINTS, METHOD_COUNT };

/* The planes that one workgroup spans. A slab may be cut anywhere, but is quickest cut at these. */
enum { TILE_PLANES = 4 };

/* Its rows are a lattice's planes, or single points. */
struct evaluator {
    struct expansion expansion;
    enum method method;
    weft_lattice lattice; /* for points: that many planes of one point */
    struct frame frame;
    struct packed packed;
    uint64_t table_size;
    uint32_t orbitals_per_launch;
    /* Of computing every row once. `needs.memory` is what the evaluator itself holds. */
    struct work work;

    /* Between evaluator_begin() and evaluator_end(). */
    weft_kernel *kernel;
    weft_buffer *constants, *tables;
};

/* With no lattice, it is for `point_count` points. The other arguments are as for expansion_init().
 * It touches no device. Whatever the status, the evaluator is to be freed. */
weft_status evaluator_init(struct evaluator *evaluator, const weft_molecule *molecule,
                           const weft_orbital_options *options, weft_dtype dtype,
                           const weft_lattice *lattice, uint64_t point_count);
void evaluator_free(struct evaluator *evaluator);

/* Every begin needs an end, even one that fails. */
weft_status evaluator_begin(struct evaluator *evaluator, const struct job *job);
void evaluator_end(struct evaluator *evaluator);

/* Some rows, and where their values go. A plane's own values are packed. */
struct rows {
    uint64_t first, count;
    struct kernel_operand points; /* x, y and z of each, in the frame */
    struct kernel_operand values;
    uint64_t start, stride, field_stride; /* in elements of `values` */
};

weft_status evaluator_launch(const struct evaluator *evaluator, const struct rows *rows);

#endif
