/* Isosurfaces of a field that is made slab by slab, and never has to exist as a whole. */
#ifndef WEFT_SCIENCE_ISOSURFACE_H
#define WEFT_SCIENCE_ISOSURFACE_H

#include "plan/job.h"
#include "runtime/runtime.h"
#include "weft/isosurface.h"

/* Whole planes of a lattice, along its first axis. */
struct planes {
    uint64_t first, count;
};

/* Only `fill` is required of the functions. None is called for a plan or for an empty lattice. */
struct field_source {
    weft_lattice lattice;
    weft_dtype dtype; /* f32 or f64 */
    /* Making the whole field once. With a label it is the plan's first step. Its `needs.memory` is
     * all that the source holds on the device, and its `history` stands for the whole job. */
    struct work work;
    /* The whole field in C order, if it already lies in host memory or a buffer that is no view. It
     * is read in place where the device can do that. */
    struct kernel_operand resident;

    void *context;
    /* Before the first slab. After a failure on a GPU the job may begin again on the CPU. */
    weft_status (*begin)(void *context, struct job *job);
    /* Starts the work that writes those planes in C order at the start of `values`. Slabs come in
     * ascending order and overlap by up to three planes, so a point must get the same bits in any
     * slab. A slab has at most 2^28 points, and fits one binding. */
    weft_status (*fill)(void *context, struct job *job, struct planes planes, weft_buffer *values);
    /* The planes are done with. */
    void (*passed)(void *context, struct planes planes);
    /* After each `begin`, whether or not anything failed. */
    void (*end)(void *context);
};

struct isosurface_request {
    const double *levels;
    size_t level_count;
    weft_inside inside;
};

/* One job, which takes every level from each slab while it is on the device. For a plan it sets
 * *out_mesh to NULL. */
weft_status isosurface_run(const struct field_source *field,
                           const struct isosurface_request *request,
                           const weft_job_options *options, weft_mesh **out_mesh);

#endif
