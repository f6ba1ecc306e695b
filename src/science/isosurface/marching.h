/* Running marching.wgsl over a field's slabs. */
#ifndef WEFT_SCIENCE_MARCHING_H
#define WEFT_SCIENCE_MARCHING_H

#include "science/isosurface/slabs.h"

enum marching_kernel {
    CLASSIFY,
    COUNT,
    LIST_VERTICES,
    MAKE_VERTICES,
    LIST_TRIANGLES,
    MAKE_TRIANGLES,
    MARCHING_KERNELS
};

/* Fills the empty surfaces of `mesh`, which has one for each level, on the job's device. The source
 * has begun. */
weft_status march(struct job *job, const struct field_source *field,
                  const struct isosurface_request *request, weft_mesh *mesh);

#endif
