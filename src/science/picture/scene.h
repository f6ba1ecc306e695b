/* What a picture shows, and from where. */
#ifndef WEFT_SCIENCE_SCENE_H
#define WEFT_SCIENCE_SCENE_H

#include "base/arena.h"
#include "science/picture/options.h"

/* A cylinder with open ends or, if its ends coincide, a ball. */
struct solid {
    struct vector from, to;
    double radius;
    uint32_t color;
};

struct molecule_model {
    LIST(struct solid) solids;
    uint32_t ball_count; /* they come first */
};

struct molecule_model model_molecule(struct arena *arena, const weft_atom *atoms, size_t count);

/* A parallel projection. The three directions are orthonormal and right-handed. */
struct camera {
    struct vector right, up, back;
};

struct camera choose_camera(const weft_mesh *mesh, const struct molecule_model *molecule,
                            const weft_picture_options *options);

static inline struct vector camera_turn(const struct camera *camera, struct vector vector) {
    return (struct vector){vector_dot(vector, camera->right), vector_dot(vector, camera->up),
                           vector_dot(vector, camera->back)};
}

#endif
