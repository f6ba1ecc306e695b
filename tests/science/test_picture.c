#include "science/picture/png.h"
#include "science/surfaces.h"
#include "support/folder.h"

#if __has_include(<png.h>)
#include <png.h>
#endif

enum { WIDTH = 120, HEIGHT = 90, SIDE = 25 };

struct picture {
    uint8_t pixels[HEIGHT][WIDTH][4];
};

/* A p orbital along `axis`, whose lobes are empty at a level of 1. */
static weft_mesh *p_orbital(const double *axis, double level) {
    const weft_lattice lattice = {
        {-3, -3, -3}, {{0.25, 0, 0}, {0, 0.25, 0}, {0, 0, 0.25}}, {SIDE, SIDE, SIDE}};
    weft_array field = new_field(WEFT_F32, SIDE, SIDE, SIDE);
    for (int at = 0; at < SIDE * SIDE * SIDE; at++) {
        const int index[] = {at / SIDE / SIDE, at / SIDE % SIDE, at % SIDE};
        const double point[] = {index[0] / 4.0 - 3, index[1] / 4.0 - 3, index[2] / 4.0 - 3};
        ((float *)field.data)[at] = (float)(dot3(point, axis) * exp(-dot3(point, point) / 2));
    }
    weft_mesh *mesh;
    assert_ok(weft_isosurface_extract(&field, (double[]){level, -level}, 2,
                                      WEFT_OPTIONS(weft_isosurface_options, .lattice = &lattice),
                                      WEFT_OPTIONS(weft_job_options, .device_id = "cpu:interp"),
                                      &mesh));
    free(field.data);
    return mesh;
}

static struct picture draw(const weft_mesh *mesh, const weft_picture_options *options) {
    struct picture picture;
    weft_array pixels = {WEFT_U8, .data = picture.pixels};
    assert_ok(weft_array_set_shape(&pixels, 3, (uint64_t[]){HEIGHT, WIDTH, 4}));
    assert_ok(weft_mesh_draw(mesh, options, &pixels));
    return picture;
}

/* The pixels in which one channel stands out: how many, and their mean place. */
struct patch {
    double count, row, column;
};

static struct patch find_patch(const struct picture *picture, int channel) {
    struct patch sum = {0};
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            const uint8_t *rgb = picture->pixels[row][column];
            if (rgb[channel] > rgb[(channel + 1) % 3] + 40 &&
                rgb[channel] > rgb[(channel + 2) % 3] + 40)
                sum = (struct patch){sum.count + 1, sum.row + row, sum.column + column};
        }
    }
    return (struct patch){sum.count, sum.row / fmax(sum.count, 1), sum.column / fmax(sum.count, 1)};
}

enum { RED, GREEN, BLUE };

static void pi_lobes_are_seen_one_above_the_other_however_the_molecule_lies(void **state) {
    (void)state;
    const double frames[][3][3] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                   {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}},
                                   {{0.6, 0, 0.8}, {0.64, 0.6, -0.48}, {-0.48, 0.8, 0.36}}};
    for (int n = 0; n < 3; n++) {
        weft_atom atoms[3] = {{.charge = 6, 6}, {.charge = 1, 1}, {.charge = 1, 1}};
        for (int axis = 0; axis < 3; axis++) {
            atoms[1].position[axis] = 1.1 * frames[n][1][axis] + 1.5 * frames[n][0][axis];
            atoms[2].position[axis] = 1.1 * frames[n][1][axis] - 1.5 * frames[n][0][axis];
        }
        weft_mesh *mesh = p_orbital(frames[n][2], 0.2);
        struct picture picture =
            draw(mesh, WEFT_OPTIONS(weft_picture_options, .atoms = atoms, .atom_count = 3));
        struct patch blue = find_patch(&picture, BLUE), orange = find_patch(&picture, RED);
        assert_true(blue.count > 1000 && orange.count > 1000);
        assert_true(fabs(blue.row - orange.row) > 30 && fabs(blue.column - orange.column) < 5);
        weft_mesh_release(mesh);
    }
}

static void a_given_view_is_not_mirrored(void **state) {
    (void)state;
    weft_mesh *mesh = p_orbital((double[]){0.6, 0.8, 0}, 0.2);
    struct picture picture =
        draw(mesh, WEFT_OPTIONS(weft_picture_options, .view = {0, 0, 2}, .up = {0, 1, 1},
                                .colors = (uint32_t[]){0x00ff00, 0xff0000}, .color_count = 2));
    struct patch positive = find_patch(&picture, GREEN), negative = find_patch(&picture, RED);
    assert_true(positive.column > negative.column + 15 && positive.row < negative.row - 15);
    weft_mesh_release(mesh);
}

static void edges_are_smooth_and_triangles_leave_no_seams(void **state) {
    (void)state;
    weft_mesh *mesh = p_orbital((double[]){1, 0, 0}, 0.2);
    struct picture picture =
        draw(mesh, WEFT_OPTIONS(weft_picture_options, .opacity = 1, .transparent = true,
                                .view = {0, 0, 1}, .up = {0, 1, 0}));
    int partial = 0;
    for (int column = 0; column < WIDTH; column++) {
        /* Each lobe is convex, so a column's alpha rises once and falls once. */
        bool falling = false;
        for (int row = 1; row < HEIGHT; row++) {
            int alpha = picture.pixels[row][column][3], before = picture.pixels[row - 1][column][3];
            assert_false(falling && alpha == 255);
            falling |= before == 255 && alpha < 255 && abs(column - WIDTH / 2) > 8;
            partial += alpha > 0 && alpha < 255;
        }
    }
    assert_in_range(partial, 100, 600);
    assert_int_equal(picture.pixels[0][0][3], 0);
    weft_mesh_release(mesh);
}

static void near_atoms_are_bonded_and_ghosts_are_left_out(void **state) {
    (void)state;
    weft_mesh *nothing = p_orbital((double[]){1, 0, 0}, 1);
    weft_atom atoms[] = {{{0, 0, 0}, 8, 8}, {{2.3, 0, 0}, 8, 8}, {{1, 1, 0}, 0, 17}};
    const weft_picture_options *options =
        WEFT_OPTIONS(weft_picture_options, .atoms = atoms, .atom_count = 3);
    struct picture picture = draw(nothing, options);
    assert_true(picture.pixels[HEIGHT / 2][WIDTH / 2][GREEN] < 200);
    assert_true(find_patch(&picture, RED).count > 500 && find_patch(&picture, GREEN).count == 0);
    atoms[1].position[0] = 4;
    picture = draw(nothing, options);
    assert_int_equal(picture.pixels[HEIGHT / 2][WIDTH / 2][GREEN], 255);
    picture = draw(nothing, NULL);
    for (size_t i = 0; i < sizeof picture; i++)
        assert_int_equal(((uint8_t *)&picture)[i], 255);
    weft_mesh_release(nothing);
}

static void bad_options_leave_no_file(void **state) {
    (void)state;
    weft_mesh *mesh = p_orbital((double[]){1, 0, 0}, 1);
    const size_t files = folder_count(".");
    const weft_atom lost = {{NAN}, 1, 1};
    const struct {
        weft_picture_options options;
        const char *fragment;
    } cases[] = {{{.opacity = 2}, "opacity"},
                 {{.width = 20000}, "20000 by 15000"},
                 {{.atom_count = 1}, "NULL"},
                 {{.atoms = &lost, 1}, "atom 1"},
                 {{.view = {INFINITY}}, "directions"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_picture_options options = cases[i].options;
        options.struct_size = sizeof options;
        assert_fails(weft_mesh_save(mesh, "a.png", WEFT_MESH_PNG, &options), WEFT_ERROR_ARGUMENT,
                     cases[i].fragment);
    }
    assert_fails(weft_mesh_save(mesh, "a.stl", WEFT_MESH_BY_EXTENSION, NULL), WEFT_ERROR_ARGUMENT,
                 ".ply, .obj or .png");
    assert_fails(weft_mesh_save(mesh, "no/a.ply", WEFT_MESH_BY_EXTENSION, NULL), WEFT_ERROR_FILE,
                 "no/a.ply");
    weft_array row = weft_array_on_host(WEFT_U8, (uint8_t[4]){0}, 4);
    assert_fails(weft_mesh_draw(mesh, NULL, &row), WEFT_ERROR_ARGUMENT, "not u8 of shape (4,)");
    assert_fails(weft_mesh_measure(mesh, 2, NULL, NULL), WEFT_ERROR_ARGUMENT, "none at index 2");
    assert_int_equal(folder_count("."), files);
    weft_mesh_release(mesh);
}

static void libpng_is_declared_as_its_header_has_it(void **state) {
    (void)state;
#ifdef PNG_IMAGE_VERSION
#define assert_same_field(name)                                                                    \
    assert_int_equal(offsetof(struct png_description, name), offsetof(png_image, name))
    assert_int_equal(sizeof(struct png_description), sizeof(png_image));
    assert_same_field(version);
    assert_same_field(width);
    assert_same_field(height);
    assert_same_field(format);
    assert_same_field(message);
    assert_int_equal(PNG_DESCRIPTION_VERSION, PNG_IMAGE_VERSION);
    assert_int_equal(PNG_RGBA, PNG_FORMAT_RGBA);
    assert_same_type(png_image_write_to_memory,
                     int(png_image *, void *, size_t *, int, const void *, int32_t, const void *));
#else
    skip_because("libpng's header is not installed");
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pi_lobes_are_seen_one_above_the_other_however_the_molecule_lies),
        cmocka_unit_test(a_given_view_is_not_mirrored),
        cmocka_unit_test(edges_are_smooth_and_triangles_leave_no_seams),
        cmocka_unit_test(near_atoms_are_bonded_and_ghosts_are_left_out),
        test_in_folder(bad_options_leave_no_file),
        cmocka_unit_test(libpng_is_declared_as_its_header_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
