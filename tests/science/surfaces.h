/* Fields for tests, and checks of surfaces that share no code with what made them. */
#ifndef WEFT_TESTS_SURFACES_H
#define WEFT_TESTS_SURFACES_H

#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Zeros, which the caller frees. */
static inline weft_array new_field(weft_dtype dtype, uint64_t n0, uint64_t n1, uint64_t n2) {
    weft_array field = {dtype, .data = calloc(n0 * n1 * n2 + 1, weft_dtype_size(dtype))};
    assert_ok(weft_array_set_shape(&field, 3, (uint64_t[]){n0, n1, n2}));
    return field;
}

static inline float *value_at(const weft_array *field, uint64_t i, uint64_t j, uint64_t k) {
    return (float *)field->data + (i * field->shape[1] + j) * field->shape[2] + k;
}

/* Multiples of 1/4 from -2 to 2, with zeros on the grid's faces if it is `padded`. */
static inline weft_array random_field(uint64_t seed, uint64_t n0, uint64_t n1, uint64_t n2,
                                      bool padded) {
    weft_array field = new_field(WEFT_F32, n0, n1, n2);
    for (uint64_t i = padded; i + padded < n0; i++)
        for (uint64_t j = padded; j + padded < n1; j++)
            for (uint64_t k = padded; k + padded < n2; k++)
                *value_at(&field, i, j, k) = (float)(test_random(&seed) % 17) / 4 - 2;
    return field;
}

/* Keeps about one value in so many, and so makes a large field's mesh small. */
static inline void thin_out(const weft_array *field, uint64_t one_in) {
    uint64_t seed = one_in, count = weft_array_get_count(field);
    for (uint64_t at = 0; at < count; at++)
        if (test_random(&seed) % one_in)
            ((float *)field->data)[at] = 0;
}

static inline int compare_edges(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Each edge is used once in each direction. */
static inline void assert_closed(const weft_surface *surface) {
    size_t count = 3 * surface->triangle_count;
    uint64_t *edges = calloc(2 * count + 1, sizeof *edges), *reversed = edges + count;
    for (size_t i = 0; i < count; i++) {
        uint64_t from = surface->triangles[i], to = surface->triangles[i % 3 == 2 ? i - 2 : i + 1];
        assert_true(from < surface->vertex_count && from != to);
        edges[i] = from << 32 | to;
        reversed[i] = to << 32 | from;
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    qsort(reversed, count, sizeof *edges, compare_edges);
    for (size_t i = 0; i < count; i++)
        assert_true(edges[i] == reversed[i] && (!i || edges[i] != edges[i - 1]));
    free(edges);
}

static inline double dot3(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* 1 at a point that the surface encloses and faces away from, and 0 outside. */
static inline double winding_number(const weft_surface *surface, const double *point) {
    double angle = 0;
    for (uint64_t i = 0; i < surface->triangle_count; i++) {
        double r[3][3], lengths[3], triple = 0;
        for (int corner = 0; corner < 3; corner++) {
            const float *vertex =
                surface->positions + (size_t)3 * surface->triangles[3 * i + corner];
            for (int axis = 0; axis < 3; axis++)
                r[corner][axis] = vertex[axis] - point[axis];
            lengths[corner] = sqrt(dot3(r[corner], r[corner]));
        }
        double below = lengths[0] * lengths[1] * lengths[2];
        for (int n = 0; n < 3; n++) {
            int p = (n + 1) % 3, q = (n + 2) % 3;
            triple += r[0][n] * (r[1][p] * r[2][q] - r[1][q] * r[2][p]);
            below += lengths[n] * dot3(r[p], r[q]);
        }
        angle += 2 * atan2(triple, below);
    }
    return angle / (4 * M_PI);
}

static inline void assert_same_mesh(const weft_mesh *mesh, const weft_mesh *wanted) {
    const weft_surface *b;
    for (size_t index = 0; (b = weft_mesh_get_surface(wanted, index)); index++) {
        const weft_surface *a = weft_mesh_get_surface(mesh, index);
        assert_int_equal(a->vertex_count, b->vertex_count);
        assert_int_equal(a->triangle_count, b->triangle_count);
        assert_true(b->triangle_count > 0);
        assert_true(!memcmp(a->triangles, b->triangles, 12 * b->triangle_count));
        assert_true(
            !memcmp((const void *)a->positions, (const void *)b->positions, 12 * b->vertex_count));
        assert_true(
            !memcmp((const void *)a->normals, (const void *)b->normals, 12 * b->vertex_count));
    }
}

#endif
