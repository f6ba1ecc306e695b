#include "science/isosurface/frame.h"

#include "base/error.h"
#include "science/vector.h"

#include <float.h>

static struct vector step(const weft_lattice *lattice, int axis) {
    return VECTOR_AT(lattice->steps[axis % 3]);
}

static double cell_volume(const weft_lattice *lattice) {
    return vector_dot(step(lattice, 0), vector_cross(step(lattice, 1), step(lattice, 2)));
}

static double step_length(const weft_lattice *lattice, int axis) {
    return vector_length(step(lattice, axis));
}

static double shortest_step(const weft_lattice *lattice) {
    return fmin(step_length(lattice, 0), fmin(step_length(lattice, 1), step_length(lattice, 2)));
}

/* No point is further from zero. */
static double reach(const weft_lattice *lattice) {
    double sum = vector_length(VECTOR_AT(lattice->origin));
    for (int axis = 0; axis < 3; axis++)
        sum += step_length(lattice, axis) * (double)lattice->counts[axis];
    return sum;
}

weft_status frame_check(const weft_lattice *lattice) {
    if (!(reach(lattice) <= FLT_MAX))
        return FAIL(WEFT_ERROR_ARGUMENT, "the grid's points are not all finite numbers in f32");
    double upright = step_length(lattice, 0) * step_length(lattice, 1) * step_length(lattice, 2);
    if (shortest_step(lattice) < FLT_MIN || fabs(cell_volume(lattice)) <= 1e-9 * upright)
        return FAIL(WEFT_ERROR_ARGUMENT, "the grid's three steps lie in one plane, or one is zero");
    return WEFT_OK;
}

static void store(float *to, struct vector vector) {
    to[0] = (float)vector.x;
    to[1] = (float)vector.y;
    to[2] = (float)vector.z;
}

struct frame frame_of(const weft_lattice *lattice) {
    /* Where a value equals the level, the vertices around that point would coincide, and a reader
     * that merges them would tear the mesh. So they stay a few of f32's steps apart. */
    double margin = 2 * FLT_EPSILON * reach(lattice) / shortest_step(lattice);
    struct frame frame = {.margin = (float)fmin(margin, 1.0 / 1024)};
    store(frame.origin, VECTOR_AT(lattice->origin));
    for (int axis = 0; axis < 3; axis++) {
        store(frame.steps[axis], step(lattice, axis));
        /* The reciprocal lattice, scaled to be near 1. */
        struct vector face = vector_cross(step(lattice, axis + 1), step(lattice, axis + 2));
        store(frame.to_normal[axis],
              vector_scale(face, shortest_step(lattice) / cell_volume(lattice)));
    }
    return frame;
}

bool frame_is_left_handed(const weft_lattice *lattice) {
    return cell_volume(lattice) < 0;
}
