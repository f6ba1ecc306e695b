/* Vectors in space. */
#ifndef WEFT_SCIENCE_VECTOR_H
#define WEFT_SCIENCE_VECTOR_H

#include "base/common.h"

#include <math.h>

struct vector {
    double x, y, z;
};

/* From three floats or doubles. */
#define VECTOR_AT(pointer) ((struct vector){(pointer)[0], (pointer)[1], (pointer)[2]})

static inline struct vector vector_add(struct vector a, struct vector b) {
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_subtract(struct vector a, struct vector b) {
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_scale(struct vector a, double factor) {
    return (struct vector){a.x * factor, a.y * factor, a.z * factor};
}

/* a * s + b * t */
static inline struct vector vector_mix(struct vector a, double s, struct vector b, double t) {
    return vector_add(vector_scale(a, s), vector_scale(b, t));
}

static inline struct vector vector_min(struct vector a, struct vector b) {
    return (struct vector){MIN(a.x, b.x), MIN(a.y, b.y), MIN(a.z, b.z)};
}

static inline struct vector vector_max(struct vector a, struct vector b) {
    return (struct vector){MAX(a.x, b.x), MAX(a.y, b.y), MAX(a.z, b.z)};
}

static inline double vector_dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b) {
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector a) {
    return sqrt(vector_dot(a, a));
}

/* Zero stays zero. */
static inline struct vector vector_unit(struct vector a) {
    double length = vector_length(a);
    return length > 0 ? vector_scale(a, 1 / length) : a;
}

#endif
