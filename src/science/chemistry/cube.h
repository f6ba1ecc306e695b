/* The cube reader, for text in memory. */
#ifndef WEFT_CHEMISTRY_CUBE_H
#define WEFT_CHEMISTRY_CUBE_H

#include "weft/cube.h"

/* Reads text that needs no NUL. */
weft_status cube_parse(const char *path, const char *text, size_t size, weft_cube **out_cube);

#endif
