/* Fitting a scene to a picture, and drawing its strips on all cores. */
#include "base/error.h"
#include "base/pool.h"
#include "io/array.h"
#include "science/picture/canvas.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_PAINTERS = 16 }; /* each has a canvas of some megabytes */

static const double filled_part = 0.9;   /* of the picture's width or height */
static const double smooth_side = 12;    /* pixels; longer straight sides show in an outline */
static const double deepest_scene = 1e6; /* pixels, which keeps every depth within f32 */
static const double deepest_haze = 0.25;

struct triangle {
    uint32_t surface, index;
};

struct strip {
    LIST(struct triangle) triangles;
};

struct projection {
    struct corner *corners;
    int divisions;
};

struct drawing {
    struct arena arena;
    const weft_mesh *mesh;
    weft_picture_options options;
    const weft_array *pixels;

    struct camera camera;
    struct vector centre; /* in the camera's frame */
    double scale;         /* samples in a unit of length */
    struct look look;
    struct molecule_model molecule;
    struct projection *surfaces;
    struct strip *strips;
    int64_t strip_count;
    struct canvas canvases[MAX_PAINTERS];
    atomic_int_fast64_t next_strip;
};

struct box {
    struct vector low, high;
};

static void include_ball(struct box *box, struct vector centre, double radius) {
    struct vector reach = {radius, radius, radius};
    box->low = vector_min(box->low, vector_subtract(centre, reach));
    box->high = vector_max(box->high, vector_add(centre, reach));
}

static void fit_scene(struct drawing *drawing) {
    const struct camera *camera = &drawing->camera;
    struct box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (uint32_t i = 0; i < drawing->molecule.ball_count; i++) {
        const struct solid *ball = &drawing->molecule.solids.items[i];
        include_ball(&box, camera_turn(camera, ball->from), ball->radius);
    }
    for (size_t index = 0; index < drawing->mesh->surface_count; index++) {
        const weft_surface *surface = &drawing->mesh->surfaces[index];
        for (uint64_t i = 0; i < surface->vertex_count; i++)
            include_ball(&box, camera_turn(camera, surface_position(surface, i)), 0);
    }
    struct vector size = vector_subtract(box.high, box.low);
    double per_pixel = MAX(size.x / drawing->options.width, size.y / drawing->options.height);
    per_pixel = MAX(per_pixel, size.z / deepest_scene);
    drawing->centre = vector_mix(box.low, 0.5, box.high, 0.5);
    drawing->scale = per_pixel > 0 ? filled_part * SAMPLES / per_pixel : 1;
    double depth = drawing->scale * MAX(size.z, MAX(size.x, size.y));
    drawing->look =
        (struct look){drawing->options.opacity, drawing->scale * size.z / 2,
                      depth > 0 ? deepest_haze / depth : 0, drawing->options.transparent};
}

static struct vector project(const struct drawing *drawing, struct vector point) {
    struct vector turned = vector_subtract(camera_turn(&drawing->camera, point), drawing->centre);
    return (struct vector){(drawing->options.width * SAMPLES - 1) / 2.0 + drawing->scale * turned.x,
                           (drawing->options.height * SAMPLES - 1) / 2.0 -
                               drawing->scale * turned.y,
                           drawing->scale * turned.z};
}

static void find_corners(const struct drawing *drawing, struct triangle triangle,
                         const struct corner *corners[3]) {
    const uint32_t *vertices = drawing->mesh->surfaces[triangle.surface].triangles;
    for (uint64_t i = 0; i < 3; i++)
        corners[i] = &drawing->surfaces[triangle.surface]
                          .corners[vertices[3 * (uint64_t)triangle.index + i]];
}

/* Gives the triangle to each strip that it may touch, and returns its longest side. */
static double share_triangle(struct drawing *drawing, struct triangle triangle) {
    const struct corner *corners[3];
    find_corners(drawing, triangle, corners);
    double top = INFINITY, bottom = -INFINITY, longest = 0;
    for (int i = 0; i < 3; i++) {
        struct vector at = VECTOR_AT(corners[i]->position);
        top = MIN(top, at.y);
        bottom = MAX(bottom, at.y);
        longest = fmax(
            longest, vector_length(vector_subtract(at, VECTOR_AT(corners[(i + 1) % 3]->position))));
    }
    int64_t first = (int64_t)fmax((top - longest / 3) / STRIP_SAMPLES, 0);
    int64_t last =
        (int64_t)fmin((bottom + longest / 3) / STRIP_SAMPLES, (double)drawing->strip_count - 1);
    for (int64_t strip = first; strip <= last; strip++)
        LIST_PUSH(&drawing->arena, &drawing->strips[strip].triangles, triangle);
    return longest;
}

static void project_surface(struct drawing *drawing, uint32_t index) {
    const weft_surface *surface = &drawing->mesh->surfaces[index];
    struct corner *corners = ARENA_ARRAY(&drawing->arena, struct corner, surface->vertex_count + 1);
    drawing->surfaces[index].corners = corners;
    for (uint64_t i = 0; i < surface->vertex_count; i++) {
        struct vector normal = camera_turn(&drawing->camera, surface_normal(surface, i));
        normal.y = -normal.y;
        corners[i] = corner_at(project(drawing, surface_position(surface, i)), normal);
    }
    double sides = 0;
    for (uint32_t i = 0; i < surface->triangle_count; i++)
        sides += share_triangle(drawing, (struct triangle){index, i});
    double usual_side = sides / ((double)surface->triangle_count + 1) / SAMPLES;
    drawing->surfaces[index].divisions = (int)fmin(1 + usual_side / smooth_side, MAX_DIVISIONS);
}

static void fill_canvas(const struct drawing *drawing, struct canvas *canvas, int64_t strip) {
    canvas->top = strip * STRIP_SAMPLES;
    memset(canvas->counts, 0, (size_t)canvas->width * STRIP_SAMPLES);
    LIST_FOR (i, &drawing->molecule.solids) {
        canvas_add_solid(canvas, &drawing->molecule.solids.items[i]);
    }
    LIST_FOR (i, &drawing->strips[strip].triangles) {
        struct triangle triangle = drawing->strips[strip].triangles.items[i];
        const struct corner *corners[3];
        find_corners(drawing, triangle, corners);
        canvas_add_triangle(canvas, corners, drawing->surfaces[triangle.surface].divisions,
                            surface_color(drawing->mesh, triangle.surface, &drawing->options));
    }
}

static void shade_strip(const struct drawing *drawing, const struct canvas *canvas, int64_t strip) {
    const int64_t *strides = drawing->pixels->strides, first = strip * STRIP_ROWS;
    for (int64_t row = first; row < MIN(first + STRIP_ROWS, drawing->options.height); row++) {
        for (int64_t column = 0; column < drawing->options.width; column++) {
            uint8_t rgba[4];
            canvas_shade(canvas, &drawing->look, column, row - first, rgba);
            uint8_t *pixel =
                (uint8_t *)drawing->pixels->data + row * strides[0] + column * strides[1];
            for (int channel = 0; channel < 4; channel++)
                pixel[channel * strides[2]] = rgba[channel];
        }
    }
}

static void paint(void *context, unsigned worker) {
    struct drawing *drawing = context;
    for (int64_t strip; (strip = drawing->next_strip++) < drawing->strip_count;) {
        fill_canvas(drawing, &drawing->canvases[worker], strip);
        shade_strip(drawing, &drawing->canvases[worker], strip);
    }
}

static void draw(void *context) {
    struct drawing *drawing = context;
    struct arena *arena = &drawing->arena;
    const weft_picture_options *options = &drawing->options;
    drawing->molecule = model_molecule(arena, options->atoms, options->atom_count);
    drawing->camera = choose_camera(drawing->mesh, &drawing->molecule, options);
    fit_scene(drawing);
    LIST_FOR (i, &drawing->molecule.solids) {
        struct solid *solid = &drawing->molecule.solids.items[i];
        *solid = (struct solid){project(drawing, solid->from), project(drawing, solid->to),
                                solid->radius * drawing->scale, solid->color};
    }
    drawing->strip_count = (int64_t)divide_up(options->height, STRIP_ROWS);
    drawing->strips = ARENA_ARRAY(arena, struct strip, (size_t)drawing->strip_count);
    drawing->surfaces = ARENA_ARRAY(arena, struct projection, drawing->mesh->surface_count);
    for (uint32_t index = 0; index < drawing->mesh->surface_count; index++)
        project_surface(drawing, index);
    unsigned painters = MIN(pool_size(), MAX_PAINTERS);
    size_t width = (size_t)options->width * SAMPLES, samples = width * STRIP_SAMPLES;
    for (unsigned i = 0; i < painters; i++)
        drawing->canvases[i] =
            (struct canvas){(int64_t)width, 0, ARENA_ARRAY(arena, uint8_t, samples),
                            ARENA_ARRAY(arena, struct layer, samples * MAX_LAYERS)};
    pool_run(painters, paint, drawing);
}

weft_status weft_mesh_draw(const weft_mesh *mesh, const weft_picture_options *options,
                           const weft_array *pixels) {
    REQUIRE(mesh);
    REQUIRE(pixels);
    struct drawing drawing = {.mesh = mesh, .pixels = pixels};
    TRY(picture_options_read(&drawing.options, options));
    TRY(array_check_host(pixels));
    if (pixels->dtype != WEFT_U8 || pixels->rank != 3 || pixels->shape[2] != 4)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "pixels are u8 of shape (height, width, 4), not %s of shape %s",
                    weft_dtype_name(pixels->dtype), array_shape_text(pixels).string);
    TRY(picture_check_size(pixels->shape[1], pixels->shape[0]));
    drawing.options.width = (uint32_t)pixels->shape[1];
    drawing.options.height = (uint32_t)pixels->shape[0];
    weft_status status = arena_run(&drawing.arena, draw, &drawing);
    arena_free(&drawing.arena);
    return status;
}
