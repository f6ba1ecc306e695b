/* Building meshes. */
#ifndef WEFT_SCIENCE_MESH_H
#define WEFT_SCIENCE_MESH_H

#include "base/common.h"
#include "science/vector.h"
#include "weft/mesh.h"

/* The bytes of a position, a normal or a triangle. */
enum { ITEM_SIZE = 12 };

struct weft_mesh {
    size_t surface_count;
    weft_surface surfaces[];
};

/* With an empty surface for each level. */
weft_status mesh_create(const double *levels, size_t count, weft_mesh **out_mesh);

/* Where new vertices and triangles belong. */
struct surface_room {
    float *positions, *normals;
    uint32_t *triangles;
};

/* Adds exactly so many, which the caller then fills in. */
weft_status surface_extend(weft_surface *surface, uint64_t vertices, uint64_t triangles,
                           struct surface_room *out_room);

static inline struct vector surface_position(const weft_surface *surface, uint64_t vertex) {
    return VECTOR_AT(surface->positions + 3 * vertex);
}

static inline struct vector surface_normal(const weft_surface *surface, uint64_t vertex) {
    return VECTOR_AT(surface->normals + 3 * vertex);
}

#endif
