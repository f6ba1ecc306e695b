/* PNG files, through the simplified interface of libpng 1.6, which is loaded at run time. */
#ifndef WEFT_SCIENCE_PNG_H
#define WEFT_SCIENCE_PNG_H

#include "base/common.h"

/* libpng's png_image. A test holds these declarations against png.h. */
struct png_description {
    void *opaque;
    uint32_t version, width, height, format, flags, colormap_entries, warning_or_error;
    char message[64];
};

enum { PNG_DESCRIPTION_VERSION = 1, PNG_RGBA = 3 };

/* Fails, with the remedy, if libpng is not installed. */
weft_status png_require(void);

/* `pixels` are consecutive, of four bytes each. */
weft_status png_save(const char *path, const uint8_t *pixels, uint32_t width, uint32_t height);

#endif
