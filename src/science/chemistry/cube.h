/* Cube files from memory, and into files a part at a time. */
#ifndef WEFT_CHEMISTRY_CUBE_H
#define WEFT_CHEMISTRY_CUBE_H

#include "base/file.h"
#include "weft/cube.h"

/* Reads text that needs no NUL. */
weft_status cube_parse(const char *path, const char *text, size_t size, weft_cube **out_cube);

/* Writes what goes before the values. The description has been read into the library's own. */
weft_status cube_write_header(struct file_writer *file, const weft_cube_description *description,
                              uint64_t field_count);

/* Writes the next planes: host values of f32 or f64 with the shape (fields, planes, n1, n2). */
weft_status cube_write_planes(struct file_writer *file, const weft_array *values);

#endif
