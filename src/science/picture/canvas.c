#include "science/picture/canvas.h"

/* Corners are snapped to so many parts of a sample, which makes the tests of coverage exact. */
enum { FINE = 256 };

static void add_layer(struct canvas *canvas, int64_t x, int64_t y, struct layer layer) {
    int64_t sample = (y - canvas->top) * canvas->width + x;
    int place = canvas->counts[sample];
    canvas->counts[sample] += place < MAX_LAYERS;
    for (; place > 0 && canvas_layer(canvas, sample, place - 1)->depth < layer.depth; place--)
        if (place < MAX_LAYERS)
            *canvas_layer(canvas, sample, place) = *canvas_layer(canvas, sample, place - 1);
    if (place < MAX_LAYERS)
        *canvas_layer(canvas, sample, place) = layer;
}

/* The canvas's samples within a rectangle, ends included. */
struct window {
    int64_t left, right, top, bottom;
};

static struct window clip(const struct canvas *canvas, struct vector low, struct vector high) {
    return (struct window){MAX((int64_t)low.x, 0), MIN((int64_t)high.x + 1, canvas->width - 1),
                           MAX((int64_t)low.y, canvas->top),
                           MIN((int64_t)high.y + 1, canvas->top + STRIP_SAMPLES - 1)};
}

/* per_x * x + per_y * y + constant is in proportion to the distance from a triangle's edge. */
struct edge {
    int64_t per_x, per_y, constant;
};

static struct edge edge_through(const float *from, const float *to) {
    int64_t x0 = (int64_t)(from[0] * FINE), y0 = (int64_t)(from[1] * FINE);
    int64_t x1 = (int64_t)(to[0] * FINE), y1 = (int64_t)(to[1] * FINE);
    return (struct edge){(y1 - y0) * FINE, (x0 - x1) * FINE, x1 * y0 - x0 * y1};
}

static struct layer blend_corners(const struct corner *const corners[3], const int64_t weights[3],
                                  float scale) {
    struct layer layer = {0};
    for (int i = 0; i < 3; i++) {
        float weight = (float)weights[i] * scale;
        layer.depth += weight * corners[i]->position[2];
        for (int axis = 0; axis < 3; axis++)
            layer.normal[axis] += weight * corners[i]->normal[axis];
    }
    return layer;
}

static void add_flat_triangle(struct canvas *canvas, const struct corner *const corners[3],
                              uint32_t color) {
    struct edge edges[3];
    struct vector low = VECTOR_AT(corners[0]->position), high = low;
    for (int i = 0; i < 3; i++) {
        edges[i] = edge_through(corners[(i + 1) % 3]->position, corners[(i + 2) % 3]->position);
        low = vector_min(low, VECTOR_AT(corners[i]->position));
        high = vector_max(high, VECTOR_AT(corners[i]->position));
    }
    int64_t area = edges[0].constant + edges[1].constant + edges[2].constant;
    int64_t facing = area > 0 ? 1 : -1, least[3];
    /* A sample on an edge goes to the triangle on its right, or else below it. */
    for (int i = 0; i < 3; i++)
        least[i] = facing * (edges[i].per_x ? edges[i].per_x : edges[i].per_y) > 0 ? 0 : 1;
    struct window window = clip(canvas, low, high);
    for (int64_t y = window.top; area && y <= window.bottom; y++) {
        for (int64_t x = window.left; x <= window.right; x++) {
            int64_t weights[3];
            bool covered = true;
            for (int i = 0; i < 3; i++) {
                weights[i] = edges[i].per_x * x + edges[i].per_y * y + edges[i].constant;
                covered &= facing * weights[i] >= least[i];
            }
            if (!covered)
                continue;
            struct layer layer = blend_corners(corners, weights, 1 / (float)area);
            layer.color = color;
            layer.material = area > 0 ? MATERIAL_OUTSIDE : MATERIAL_INSIDE;
            add_layer(canvas, x, y, layer);
        }
    }
}

/* Phong tessellation: half way from the flat point to its projections on the tangent planes. */
static struct corner curved_point(const struct corner *const corners[3], const double weights[3]) {
    struct vector flat = {0}, normal = {0}, rise = {0};
    for (int i = 0; i < 3; i++) {
        flat = vector_mix(flat, 1, VECTOR_AT(corners[i]->position), weights[i]);
        normal = vector_mix(normal, 1, VECTOR_AT(corners[i]->normal), weights[i]);
    }
    for (int i = 0; i < 3; i++) {
        struct vector own = VECTOR_AT(corners[i]->normal);
        double height = vector_dot(vector_subtract(VECTOR_AT(corners[i]->position), flat), own);
        rise = vector_mix(rise, 1, own, weights[i] * height);
    }
    return corner_at(vector_mix(flat, 1, rise, 0.5), normal);
}

void canvas_add_triangle(struct canvas *canvas, const struct corner *const corners[3],
                         int divisions, uint32_t color) {
    if (divisions == 1) {
        add_flat_triangle(canvas, corners, color);
        return;
    }
    struct corner points[MAX_DIVISIONS + 1][MAX_DIVISIONS + 1];
    const double part = 1.0 / divisions;
    for (int u = 0; u <= divisions; u++) {
        for (int v = 0; u + v <= divisions; v++) {
            points[u][v] =
                curved_point(corners, (double[]){(divisions - u - v) * part, u * part, v * part});
            if (u == 0)
                continue;
            const struct corner *here = &points[u][v], *below = &points[u - 1][v];
            add_flat_triangle(canvas, (const struct corner *[]){below, here, below + 1}, color);
            if (v > 0)
                add_flat_triangle(canvas, (const struct corner *[]){here - 1, here, below}, color);
        }
    }
}

void canvas_add_solid(struct canvas *canvas, const struct solid *solid) {
    struct vector reach = {solid->radius, solid->radius};
    struct window window = clip(canvas, vector_subtract(vector_min(solid->from, solid->to), reach),
                                vector_add(vector_max(solid->from, solid->to), reach));
    struct vector span = vector_subtract(solid->to, solid->from), axis = vector_unit(span);
    double length = vector_length(span);
    /* Only what is across the axis counts towards the distance from it. A ball's axis is zero. */
    struct vector ray = vector_mix((struct vector){0, 0, 1}, 1, axis, -axis.z);
    double a = vector_dot(ray, ray);
    for (int64_t y = window.top; a > 1e-9 && y <= window.bottom; y++) {
        for (int64_t x = window.left; x <= window.right; x++) {
            struct vector start = {(double)x - solid->from.x, (double)y - solid->from.y};
            struct vector off = vector_mix(start, 1, axis, -vector_dot(start, axis));
            double b = vector_dot(off, ray),
                   c = vector_dot(off, off) - solid->radius * solid->radius;
            if (b * b <= a * c)
                continue;
            double z = (sqrt(b * b - a * c) - b) / a, along = vector_dot(start, axis) + z * axis.z;
            struct vector normal = vector_mix(off, 1 / solid->radius, ray, z / solid->radius);
            if (along >= 0 && along <= length)
                add_layer(canvas, x, y,
                          (struct layer){(float)(solid->from.z + z),
                                         {(float)normal.x, (float)normal.y, (float)normal.z},
                                         solid->color,
                                         MATERIAL_SOLID});
        }
    }
}
