/* Triangle meshes, their files and their pictures. */
#ifndef WEFT_MESH_H
#define WEFT_MESH_H

#include "array.h"
#include "space.h"

/* One surface or several, in host memory. It never changes. */
typedef struct weft_mesh weft_mesh;

/* Triangles that share their vertices. A pointer may be NULL if its count is 0. */
typedef struct weft_surface {
    double level; /* the field's value on the surface */
    uint64_t vertex_count, triangle_count;
    const float *positions;    /* x, y and z of each vertex */
    const float *normals;      /* the same for its outward normal, of length 1 */
    const uint32_t *triangles; /* three vertices each, from 0, anticlockwise seen from outside */
} weft_surface;

/* The process keeps the memory of the last one, if that is 128 MiB or less, for the next. */
WEFT_API void weft_mesh_release(weft_mesh *mesh);

/* NULL past the last surface. Valid, with its arrays, while the mesh lives. */
WEFT_API const weft_surface *weft_mesh_get_surface(const weft_mesh *mesh, size_t index);

/* Sums over a surface's triangles, in f64. Either result may be NULL. The enclosed volume is NaN if
 * the surface is open, and negative if what it encloses is its outside. */
WEFT_API weft_status weft_mesh_measure(const weft_mesh *mesh, size_t index, double *out_area,
                                       double *out_volume);

/* How a mesh looks. A colour is 0xRRGGBB in sRGB. */
typedef struct weft_picture_options {
    size_t struct_size;
    const weft_atom *atoms; /* drawn as balls and sticks, but for ghost atoms */
    size_t atom_count;
    /* One for each surface, used again if there are fewer. Default: blue for levels from 0 up, and
     * orange for those below. Mesh files take these too, and nothing else from here. */
    const uint32_t *colors;
    size_t color_count;
    uint32_t width, height; /* of a file, in pixels; default: 4 to 3, and 1600 wide */
    double opacity;         /* of the surfaces, up to 1; default 0.72 */
    double view[3];         /* the direction towards the viewer; default: from the principal axes */
    double up[3];           /* the direction that points up; default: the longest axis lies level */
    bool transparent;       /* the background; default: white */
} weft_picture_options;

/* Draws on the CPU into a host array of u8 with the shape (height, width, 4): rows from the top,
 * and sRGB colours that are not multiplied by their alpha. */
WEFT_API weft_status weft_mesh_draw(const weft_mesh *mesh, const weft_picture_options *options,
                                    const weft_array *pixels);

typedef enum weft_mesh_format {
    WEFT_MESH_BY_EXTENSION = 0,
    WEFT_MESH_PLY = 1, /* binary, with normals and colours */
    WEFT_MESH_OBJ = 2, /* an object for each surface */
    WEFT_MESH_PNG = 3  /* the picture; WEFT_ERROR_UNAVAILABLE if libpng 1.6 is not installed */
} weft_mesh_format;

/* Writes all the surfaces to one file, which appears whole or not at all. */
WEFT_API weft_status weft_mesh_save(const weft_mesh *mesh, const char *path,
                                    weft_mesh_format format, const weft_picture_options *options);

#endif
