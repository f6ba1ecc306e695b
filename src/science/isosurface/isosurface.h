/* Isosurfaces of a field that is made slab by slab, and never has to exist as a whole. */
#ifndef WEFT_SCIENCE_ISOSURFACE_H
#define WEFT_SCIENCE_ISOSURFACE_H

#include "runtime/runtime.h"
#include "weft/isosurface.h"

/* Whole planes of a lattice, along its first axis. */
struct planes {
    uint64_t first, count;
};

struct field_source {
    weft_lattice lattice;
    weft_dtype dtype; /* f32 or f64 */
    /* Starts the work that writes those planes in C order at the start of `values`, which is on the
     * job's device. Slabs come in ascending order and overlap by up to three planes, so a point
     * must get the same bits in any slab. */
    weft_status (*fill)(void *context, struct planes planes, weft_buffer *values);
    void *context;
};

struct isosurface_request {
    const double *levels;
    size_t level_count;
    weft_inside inside;
};

/* Takes every level from each slab while it is on the device. */
weft_status isosurface_run(const struct field_source *field,
                           const struct isosurface_request *request, const weft_job_options *job,
                           weft_mesh **out_mesh);

#endif
