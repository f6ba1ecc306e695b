/* A lattice as the kernels use it. */
#ifndef WEFT_SCIENCE_FRAME_H
#define WEFT_SCIENCE_FRAME_H

#include "base/common.h"
#include "weft/space.h"

/* As marching.wgsl has it. */
struct frame {
    float steps[3][4], to_normal[3][4];
    float origin[3], margin;
};

/* Fails unless the steps span space and all points are within the range of f32. */
weft_status frame_check(const weft_lattice *lattice);

struct frame frame_of(const weft_lattice *lattice);

bool frame_is_left_handed(const weft_lattice *lattice);

#endif
