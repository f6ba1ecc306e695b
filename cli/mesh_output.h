/* Writing a mesh as .ply, .obj or .png, for every command that makes one. */
#ifndef WEFT_CLI_MESH_OUTPUT_H
#define WEFT_CLI_MESH_OUTPUT_H

#include "arguments.h"

#define TAKES_PICTURE                                                                              \
    (TAKES(SIZE) | TAKES(VIEW) | TAKES(UP) | TAKES(COLORS) | TAKES(OPACITY) | TAKES(TRANSPARENT))

struct mesh_output {
    const char *path; /* NULL for standard output, which gets OBJ */
    weft_picture_options picture;
};

bool is_mesh_path(const char *path);

/* Reads -o and the picture's options. It fails on wrong usage, so call it before the work. */
struct mesh_output read_mesh_output(const struct arguments *arguments);

/* Writes the file, and then prints the size, area and volume of each surface. `unit` is that
 * of lengths, such as "bohr", or NULL. */
void write_mesh(const struct mesh_output *output, const weft_mesh *mesh, const weft_atom *atoms,
                size_t atom_count, const char *unit);

#endif
