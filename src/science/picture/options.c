#include "science/picture/options.h"

#include "base/error.h"

#include <float.h>
#include <inttypes.h>

enum { DEFAULT_WIDTH = 1600, BLUE = 0x1670e6, ORANGE = 0xff8410 };

static bool is_finite_point(const double *point) {
    return vector_length(VECTOR_AT(point)) <= FLT_MAX;
}

weft_status picture_check_size(uint64_t width, uint64_t height) {
    if (!width || !height || width > PICTURE_MAX_SIDE || height > PICTURE_MAX_SIDE)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "a picture has 1 to %d pixels on each side, not %" PRIu64 " by %" PRIu64,
                    PICTURE_MAX_SIDE, width, height);
    return WEFT_OK;
}

weft_status picture_options_read(weft_picture_options *own, const weft_picture_options *given) {
    TRY(options_read(own, sizeof *own, given));
    if ((own->atom_count && !own->atoms) || (own->color_count && !own->colors))
        return FAIL(WEFT_ERROR_ARGUMENT, "the picture's atoms or colours are NULL, with a count");
    for (size_t i = 0; i < own->atom_count; i++)
        if (!is_finite_point(own->atoms[i].position))
            return FAIL(WEFT_ERROR_ARGUMENT, "the position of atom %zu is not finite in f32",
                        i + 1);
    if (!is_finite_point(own->view) || !is_finite_point(own->up))
        return FAIL(WEFT_ERROR_ARGUMENT, "the picture's directions are not finite");
    if (!(own->opacity >= 0 && own->opacity <= 1))
        return FAIL(WEFT_ERROR_ARGUMENT, "the opacity must be above 0 and at most 1");
    if (own->opacity == 0)
        own->opacity = 0.72;
    if (!own->width)
        own->width = own->height ? own->height + own->height / 3 : DEFAULT_WIDTH;
    if (!own->height)
        own->height = own->width - own->width / 4;
    return picture_check_size(own->width, own->height);
}

uint32_t surface_color(const weft_mesh *mesh, size_t index, const weft_picture_options *options) {
    if (options->color_count)
        return options->colors[index % options->color_count] & 0xffffff;
    return mesh->surfaces[index].level < 0 ? ORANGE : BLUE;
}
