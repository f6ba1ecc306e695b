/* The options of pictures and mesh files. */
#ifndef WEFT_SCIENCE_PICTURE_OPTIONS_H
#define WEFT_SCIENCE_PICTURE_OPTIONS_H

#include "science/mesh/mesh.h"

enum { PICTURE_MAX_SIDE = 16384 };

/* Copies and checks a caller's options, and fills in the size and the opacity. */
weft_status picture_options_read(weft_picture_options *own, const weft_picture_options *given);

weft_status picture_check_size(uint64_t width, uint64_t height);

uint32_t surface_color(const weft_mesh *mesh, size_t index, const weft_picture_options *options);

#endif
