/* Meshes as files that other programs open. */
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "science/picture/options.h"
#include "science/picture/png.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { OUTPUT_SIZE = 1 << 18, LONGEST_RECORD = 512 };

/* A buffered file, which keeps its first failure. */
struct output {
    struct file_writer *writer;
    weft_status status;
    size_t size;
    char bytes[OUTPUT_SIZE];
};

static void flush(struct output *output) {
    if (output->status == WEFT_OK)
        output->status = file_writer_write(output->writer, output->bytes, output->size);
    output->size = 0;
}

static void advance(struct output *output, size_t size) {
    output->size += size;
    if (output->size > OUTPUT_SIZE - LONGEST_RECORD)
        flush(output);
}

static void put(struct output *output, const void *bytes, size_t size) {
    memcpy(output->bytes + output->size, bytes, size);
    advance(output, size);
}

PRINTF_LIKE(2, 3) static void put_text(struct output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(output->bytes + output->size, LONGEST_RECORD, format, arguments);
    va_end(arguments);
    advance(output, (size_t)size);
}

static void put_ply_header(struct output *output, const weft_mesh *mesh) {
    put_text(output, "ply\nformat binary_%s_endian 1.0\n",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little");
    uint64_t vertices = 0, triangles = 0;
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        put_text(output, "comment level %s: %" PRIu64 " vertices, %" PRIu64 " faces\n",
                 number_format(surface->level, WEFT_F64).string, surface->vertex_count,
                 surface->triangle_count);
        vertices += surface->vertex_count;
        triangles += surface->triangle_count;
    }
    if (vertices > INT32_MAX)
        output->status = FAIL(WEFT_ERROR_UNSUPPORTED, "a PLY file holds fewer than 2^31 vertices");
    put_text(output,
             "element vertex %" PRIu64 "\nproperty float x\nproperty float y\nproperty float z\n"
             "property float nx\nproperty float ny\nproperty float nz\n"
             "property uchar red\nproperty uchar green\nproperty uchar blue\n"
             "element face %" PRIu64 "\nproperty list uchar int vertex_indices\nend_header\n",
             vertices, triangles);
}

static void put_ply(struct output *output, const weft_mesh *mesh,
                    const weft_picture_options *options) {
    put_ply_header(output, mesh);
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        uint32_t color = surface_color(mesh, index, options);
        const uint8_t rgb[] = {(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color};
        for (uint64_t i = 0; i < surface->vertex_count; i++) {
            put(output, surface->positions + 3 * i, ITEM_SIZE);
            put(output, surface->normals + 3 * i, ITEM_SIZE);
            put(output, rgb, sizeof rgb);
        }
    }
    uint32_t first = 0;
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        for (uint64_t i = 0; i < surface->triangle_count; i++) {
            const uint32_t *own = surface->triangles + 3 * i;
            put(output, &(uint8_t){3}, 1);
            put(output, (uint32_t[]){first + own[0], first + own[1], first + own[2]}, ITEM_SIZE);
        }
        first += (uint32_t)surface->vertex_count;
    }
}

static void put_obj_vectors(struct output *output, const char *keyword, const float *vectors,
                            uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        put(output, keyword, strlen(keyword));
        char *start = output->bytes + output->size, *end = start;
        for (int axis = 0; axis < 3; axis++) {
            *end++ = ' ';
            end = number_write(end, vectors[3 * i + axis], WEFT_F32, NUMBER_PLAIN);
        }
        *end++ = '\n';
        advance(output, (size_t)(end - start));
    }
}

/* Each corner names its position and then its normal. */
static void put_obj_face(struct output *output, const uint32_t *corners, uint64_t first) {
    char *start = output->bytes + output->size, *end = start;
    *end++ = 'f';
    for (int corner = 0; corner < 3; corner++) {
        *end++ = ' ';
        end = number_write_integer(end, first + corners[corner]);
        *end++ = '/';
        *end++ = '/';
        end = number_write_integer(end, first + corners[corner]);
    }
    *end++ = '\n';
    advance(output, (size_t)(end - start));
}

static void put_obj(struct output *output, const weft_mesh *mesh) {
    uint64_t first = 1;
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        put_text(output, "o level_%s\n", number_format(surface->level, WEFT_F64).string);
        put_obj_vectors(output, "v", surface->positions, surface->vertex_count);
        put_obj_vectors(output, "vn", surface->normals, surface->vertex_count);
        for (uint64_t i = 0; i < surface->triangle_count; i++)
            put_obj_face(output, surface->triangles + 3 * i, first);
        first += surface->vertex_count;
    }
}

static weft_status save_triangles(const weft_mesh *mesh, const char *path, weft_mesh_format format,
                                  const weft_picture_options *options) {
    struct output *output = memory_zeroed(sizeof *output);
    if (!output)
        return FAIL_MEMORY();
    output->status = file_writer_open(path, &output->writer);
    if (format == WEFT_MESH_PLY)
        put_ply(output, mesh, options);
    else
        put_obj(output, mesh);
    flush(output);
    weft_status status =
        output->status == WEFT_OK ? file_writer_commit(output->writer) : output->status;
    file_writer_release(output->writer);
    memory_free(output);
    return status;
}

static weft_status save_picture(const weft_mesh *mesh, const char *path,
                                const weft_picture_options *options) {
    TRY(png_require());
    const uint64_t width = options->width, height = options->height;
    weft_array pixels = {WEFT_U8, .rank = 3, .data = memory_alloc(height * width * 4),
                         .shape = {height, width, 4}, .strides = {(int64_t)width * 4, 4, 1}};
    if (!pixels.data)
        return FAIL_MEMORY();
    weft_status status = weft_mesh_draw(mesh, options, &pixels);
    if (status == WEFT_OK)
        status = png_save(path, pixels.data, options->width, options->height);
    memory_free(pixels.data);
    return status;
}

static weft_mesh_format format_of(const char *path) {
    static const char *const extensions[] = {
        [WEFT_MESH_PLY] = ".ply", [WEFT_MESH_OBJ] = ".obj", [WEFT_MESH_PNG] = ".png"};
    const char *dot = strrchr(path, '.');
    for (size_t format = WEFT_MESH_PLY; dot && format < COUNT_OF(extensions); format++)
        if (!strcasecmp(dot, extensions[format]))
            return (weft_mesh_format)format;
    return WEFT_MESH_BY_EXTENSION;
}

weft_status weft_mesh_save(const weft_mesh *mesh, const char *path, weft_mesh_format format,
                           const weft_picture_options *options) {
    REQUIRE(mesh);
    REQUIRE(path);
    weft_picture_options own;
    TRY(picture_options_read(&own, options));
    if (format == WEFT_MESH_BY_EXTENSION)
        format = format_of(path);
    switch (format) {
    case WEFT_MESH_PLY:
    case WEFT_MESH_OBJ:
        return save_triangles(mesh, path, format, &own);
    case WEFT_MESH_PNG:
        return save_picture(mesh, path, &own);
    case WEFT_MESH_BY_EXTENSION:
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: a mesh's file ends in .ply, .obj or .png", path);
    }
    return FAIL(WEFT_ERROR_ARGUMENT, "there is no mesh format %d", (int)format);
}
