/* The surfaces on which a scalar field has given values, by marching cubes.
 *
 *     weft_mesh *mesh;
 *     weft_isosurface_extract(&field, (double[]){0.05, -0.05}, 2, NULL, NULL, &mesh);
 *     const weft_surface *positive = weft_mesh_get_surface(mesh, 0);
 *     weft_mesh_save(mesh, "lobes.ply", WEFT_MESH_BY_EXTENSION, NULL);
 *     weft_mesh_release(mesh); */
#ifndef WEFT_ISOSURFACE_H
#define WEFT_ISOSURFACE_H

#include "job.h"
#include "mesh.h"

/* Which values a surface encloses. A NaN, or a value equal to the level, is always outside. */
typedef enum weft_inside {
    WEFT_INSIDE_BY_SIGN = 0, /* those below a negative level, and those above any other */
    WEFT_INSIDE_ABOVE = 1,
    WEFT_INSIDE_BELOW = 2 /* as for a signed distance */
} weft_inside;

typedef struct weft_isosurface_options {
    size_t struct_size;
    /* Where the values lie; its counts are the field's shape. Default: (i, j, k) is the point. */
    const weft_lattice *lattice;
    weft_inside inside;
} weft_isosurface_options;

/* Makes a mesh with one surface for each level, and blocks until it is in host memory. The field
 * has three axes, any dtype and any strides, and lies on the host or on a device.
 *
 * A surface is closed wherever it stays inside the grid, and no bit of it depends on the run, the
 * device or the budget. If the job only makes a plan, *out_mesh is NULL. */
WEFT_API weft_status weft_isosurface_extract(const weft_array *field, const double *levels,
                                             size_t level_count,
                                             const weft_isosurface_options *options,
                                             const weft_job_options *job, weft_mesh **out_mesh);

#endif
