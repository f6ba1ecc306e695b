#include "science/mesh/mesh.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdatomic.h>

enum { LARGEST_SPARE = 128 << 20 };

/* The mesh that was released last, whose arrays the next one takes over. The system would take them
 * back, and fresh pages cost more time than a GPU needs for a whole mesh. */
static _Atomic(weft_mesh *) spare;

static void destroy(weft_mesh *mesh) {
    for (size_t i = 0; mesh && i < mesh->surface_count; i++) {
        memory_free((void *)mesh->surfaces[i].positions);
        memory_free((void *)mesh->surfaces[i].normals);
        memory_free((void *)mesh->surfaces[i].triangles);
    }
    memory_free(mesh);
}

weft_status mesh_create(const double *levels, size_t count, weft_mesh **out_mesh) {
    weft_mesh *mesh = memory_zeroed(sizeof *mesh + count * sizeof(weft_surface));
    if (!mesh)
        return FAIL_MEMORY();
    weft_mesh *old = atomic_exchange(&spare, NULL);
    mesh->surface_count = count;
    for (size_t i = 0; i < count; i++) {
        weft_surface *surface = &mesh->surfaces[i];
        if (old && i < old->surface_count) {
            *surface = old->surfaces[i];
            old->surfaces[i] = (weft_surface){0};
        }
        surface->level = levels[i];
        surface->vertex_count = surface->triangle_count = 0;
    }
    destroy(old);
    *out_mesh = mesh;
    return WEFT_OK;
}

void weft_mesh_release(weft_mesh *mesh) {
    uint64_t items = 0;
    for (size_t i = 0; mesh && i < mesh->surface_count; i++)
        items += 2 * mesh->surfaces[i].vertex_count + mesh->surfaces[i].triangle_count;
    destroy(items && items * ITEM_SIZE <= LARGEST_SPARE ? atomic_exchange(&spare, mesh) : mesh);
}

/* Returns the array, which stays as it was if *out_added is NULL. */
static void *extend(const void *array, uint64_t count, uint64_t added, void **out_added) {
    char *resized = memory_resize((void *)array, (count + added) * ITEM_SIZE);
    *out_added = resized ? resized + count * ITEM_SIZE : NULL;
    return resized ? resized : (void *)array;
}

weft_status surface_extend(weft_surface *surface, uint64_t vertices, uint64_t triangles,
                           struct surface_room *out_room) {
    if (surface->vertex_count + vertices > UINT32_MAX ||
        surface->triangle_count + triangles > UINT32_MAX)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "a surface has 2^32 vertices or triangles, or more");
    void *positions, *normals, *corners;
    surface->positions = extend(surface->positions, surface->vertex_count, vertices, &positions);
    surface->normals = extend(surface->normals, surface->vertex_count, vertices, &normals);
    surface->triangles = extend(surface->triangles, surface->triangle_count, triangles, &corners);
    if (!positions || !normals || !corners)
        return FAIL_MEMORY();
    surface->vertex_count += vertices;
    surface->triangle_count += triangles;
    *out_room = (struct surface_room){positions, normals, corners};
    return WEFT_OK;
}

const weft_surface *weft_mesh_get_surface(const weft_mesh *mesh, size_t index) {
    return mesh && index < mesh->surface_count ? &mesh->surfaces[index] : NULL;
}

/* The triangles around a vertex name each of its neighbours twice, unless it is on a rim. */
static weft_status find_rim(const weft_surface *surface, bool *out_found) {
    uint32_t *neighbours = memory_zeroed((surface->vertex_count + 1) * sizeof *neighbours);
    if (!neighbours)
        return FAIL_MEMORY();
    for (uint64_t i = 0; i < surface->triangle_count; i++) {
        const uint32_t *corners = &surface->triangles[3 * i];
        for (int corner = 0; corner < 3; corner++)
            neighbours[corners[corner]] ^= corners[(corner + 1) % 3] ^ corners[(corner + 2) % 3];
    }
    *out_found = false;
    for (uint64_t i = 0; i < surface->vertex_count; i++)
        *out_found |= neighbours[i] != 0;
    memory_free(neighbours);
    return WEFT_OK;
}

weft_status weft_mesh_measure(const weft_mesh *mesh, size_t index, double *out_area,
                              double *out_volume) {
    REQUIRE(mesh);
    const weft_surface *surface = weft_mesh_get_surface(mesh, index);
    if (!surface)
        return FAIL(WEFT_ERROR_ARGUMENT, "a mesh of %zu surfaces has none at index %zu",
                    mesh->surface_count, index);
    bool is_open = false;
    if (out_volume)
        TRY(find_rim(surface, &is_open));
    double area = 0, volume = 0;
    for (uint64_t i = 0; i < surface->triangle_count; i++) {
        const uint32_t *corners = &surface->triangles[3 * i];
        struct vector a = surface_position(surface, corners[0]);
        struct vector normal =
            vector_cross(vector_subtract(surface_position(surface, corners[1]), a),
                         vector_subtract(surface_position(surface, corners[2]), a));
        area += vector_length(normal);
        /* Cones from a point of the surface lose no digits to a distant origin. */
        volume += vector_dot(vector_subtract(a, surface_position(surface, 0)), normal);
    }
    if (out_area)
        *out_area = area / 2;
    if (out_volume)
        *out_volume = is_open ? NAN : volume / 6;
    return WEFT_OK;
}
