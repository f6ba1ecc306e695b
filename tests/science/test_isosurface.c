#include "science/surfaces.h"
#include "support/devices.h"

#include <float.h>

static const double both_signs[] = {0.5, -0.5};

static weft_mesh *extract_with(const weft_array *field, const double *levels, size_t count,
                               const weft_isosurface_options *options) {
    weft_mesh *mesh;
    assert_ok(weft_isosurface_extract(field, levels, count, options,
                                      WEFT_OPTIONS(weft_job_options, .device = test_device),
                                      &mesh));
    return mesh;
}

static weft_mesh *extract(const weft_array *field, double level) {
    return extract_with(field, &level, 1, NULL);
}

static const weft_surface *only(const weft_mesh *mesh) {
    assert_null(weft_mesh_get_surface(mesh, 1));
    return weft_mesh_get_surface(mesh, 0);
}

/* Software drivers and the C compiler take seconds over each kernel, and drivers long over each
 * launch. Naming such a device in $WEFT_TEST_DEVICES gives it every test in full. */
static bool gets_a_sample(void) {
    weft_device_kind kind = weft_device_get_info(test_device)->kind;
    bool slow = kind == WEFT_DEVICE_SOFTWARE || !strcmp(test_device_id, "cpu:native") ||
                !strcmp(test_device_id, "simulated");
    return slow && !getenv("WEFT_TEST_DEVICES");
}

static void every_case_is_closed_and_encloses_its_corners(void **state) {
    (void)state;
    weft_array field = new_field(WEFT_F32, 4, 4, 4);
    for (unsigned inside = 0; inside < 256; inside += gets_a_sample() ? 15 : 1) {
        for (unsigned c = 0; c < 8; c++)
            *value_at(&field, 1 + c % 2, 1 + c / 2 % 2, 1 + c / 4) = (float)(inside >> c & 1);
        weft_mesh *mesh = extract(&field, 0.5);
        assert_closed(only(mesh));
        for (unsigned c = 0; c < 8; c++) {
            const double corner[] = {1 + (c & 1), 1 + (c >> 1 & 1), 1 + (c >> 2)};
            assert_float_equal(winding_number(only(mesh), corner), (inside >> c & 1), 1e-6);
        }
        weft_mesh_release(mesh);
    }
    free(field.data);
}

static uint64_t count_crossed_edges(const weft_array *field, double level) {
    const float *values = field->data;
    const uint64_t strides[] = {field->shape[1] * field->shape[2], field->shape[2], 1};
    uint64_t count = 0;
    for (uint64_t at = 0; at < weft_array_get_count(field); at++)
        for (int axis = 0; axis < 3; axis++)
            if (at / strides[axis] % field->shape[axis] + 1 < field->shape[axis])
                count += (values[at] / level > 1) != (values[at + strides[axis]] / level > 1);
    return count;
}

/* The sides straddle the mask's words and blocks, and many values equal a level. */
static const uint64_t shapes[][3] = {{3, 3, 3},  {5, 32, 7}, {4, 33, 64}, {3, 34, 65},
                                     {9, 65, 3}, {70, 4, 5}, {4, 97, 21}};

static void random_fields_give_closed_surfaces_of_both_signs(void **state) {
    (void)state;
    for (size_t n = 0; n < sizeof shapes / sizeof *shapes; n++) {
        weft_array field = random_field(n, shapes[n][0], shapes[n][1], shapes[n][2], true);
        weft_mesh *mesh = extract_with(&field, both_signs, 2, NULL);
        for (size_t sign = 0; sign < 2; sign++) {
            const weft_surface *surface = weft_mesh_get_surface(mesh, sign);
            assert_closed(surface);
            assert_int_equal(surface->vertex_count, count_crossed_edges(&field, both_signs[sign]));
            for (uint64_t j = 0; j < shapes[n][1]; j += 3) {
                bool inside = *value_at(&field, 1, j, 1) / both_signs[sign] > 1;
                assert_float_equal(winding_number(surface, (double[]){1, (double)j, 1}), inside,
                                   1e-3);
            }
        }
        weft_mesh_release(mesh);
        free(field.data);
    }
}

static void every_device_gives_the_same_bits(void **state) {
    (void)state;
    for (size_t n = 1; n < sizeof shapes / sizeof *shapes; n++) {
        weft_array field = random_field(n, shapes[n][0], shapes[n][1], shapes[n][2], false);
        const double levels[] = {0.3, -0.7, 1.1};
        weft_mesh *mesh = extract_with(&field, levels, 3, NULL), *reference;
        assert_ok(weft_isosurface_extract(&field, levels, 3, NULL,
                                          WEFT_OPTIONS(weft_job_options, .device_id = "cpu:interp"),
                                          &reference));
        assert_same_mesh(mesh, reference);
        assert_int_equal(weft_mesh_get_surface(mesh, 0)->vertex_count,
                         count_crossed_edges(&field, 0.3));
        weft_mesh_release(mesh);
        weft_mesh_release(reference);
        free(field.data);
    }
}

static void one_corner_gives_one_triangle(void **state) {
    (void)state;
    weft_array field = new_field(WEFT_F32, 2, 2, 2);
    *value_at(&field, 0, 0, 0) = 4;
    weft_mesh *mesh = extract(&field, 1);
    assert_int_equal(only(mesh)->triangle_count, 1);
    assert_int_equal(only(mesh)->vertex_count, 3);
    assert_memory_equal(only(mesh)->positions, ((float[]){0.75f, 0, 0, 0, 0.75f, 0, 0, 0, 0.75f}),
                        36);
    double area, volume;
    assert_ok(weft_mesh_measure(mesh, 0, &area, &volume));
    assert_float_equal(area, 0.75 * 0.75 * sqrt(3) / 2, 1e-7);
    assert_true(isnan(volume));
    weft_mesh_release(mesh);
    free(field.data);
}

static void assert_well_formed(const weft_surface *surface) {
    for (uint64_t i = 0; i < 3 * surface->vertex_count; i += 3) {
        const float *position = surface->positions + i, *normal = surface->normals + i;
        assert_true(isfinite(position[0] + position[1] + position[2]));
        assert_true(fabsf(hypotf(hypotf(normal[0], normal[1]), normal[2]) - 1) < 1e-6f);
    }
}

static void a_checkerboard_gives_all_its_triangles(void **state) {
    (void)state;
    weft_array field = new_field(WEFT_F32, 8, 8, 8);
    for (unsigned at = 0; at < 512; at++)
        ((float *)field.data)[at] = (float)((at + at / 8 + at / 64) % 2);
    weft_mesh *mesh = extract(&field, 0.5);
    assert_int_equal(only(mesh)->triangle_count, 4 * 7 * 7 * 7);
    assert_int_equal(only(mesh)->vertex_count, 3 * 7 * 8 * 8);
    assert_well_formed(only(mesh));
    weft_mesh_release(mesh);
    free(field.data);
}

static void grids_with_no_cell_or_no_crossing_give_nothing(void **state) {
    (void)state;
    const uint64_t sides[][3] = {{0, 4, 4}, {4, 0, 4}, {4, 4, 0}, {1, 4, 4},
                                 {4, 1, 4}, {4, 4, 1}, {4, 4, 4}};
    for (size_t n = 0; n < 7; n++) {
        weft_array field = random_field(n, sides[n][0], sides[n][1], sides[n][2], false);
        weft_mesh *mesh = extract(&field, n < 6 ? 0.1 : 1e300);
        assert_int_equal(only(mesh)->vertex_count + only(mesh)->triangle_count, 0);
        double area = 1, volume = 1;
        assert_ok(weft_mesh_measure(mesh, 0, &area, &volume));
        assert_true(area == 0 && volume == 0);
        weft_mesh_release(mesh);
        free(field.data);
    }
}

/* The squared distance from zero, times `sign`. */
static weft_array bowl(const weft_lattice *lattice, float sign) {
    const uint64_t *n = lattice->counts;
    weft_array field = new_field(WEFT_F32, n[0], n[1], n[2]);
    for (uint64_t at = 0; at < n[0] * n[1] * n[2]; at++) {
        const uint64_t index[] = {at / n[2] / n[1], at / n[2] % n[1], at % n[2]};
        double point[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = lattice->origin[axis];
            for (int step = 0; step < 3; step++)
                point[axis] += (double)index[step] * lattice->steps[step][axis];
        }
        ((float *)field.data)[at] = sign * (float)dot3(point, point);
    }
    return field;
}

static void a_ball_is_round_on_skewed_and_left_handed_axes(void **state) {
    (void)state;
    const weft_lattice lattices[] = {
        {{-1.2, -1.2, -1.2}, {{0.06, 0, 0}, {0, 0.05, 0}, {0, 0, 0.07}}, {41, 49, 36}},
        {{-2.2, -1.6, -1.2}, {{0.06, 0, 0}, {0.03, 0.06, 0}, {0, 0.02, 0.06}}, {50, 46, 41}},
        {{-1.2, -1.6, 1.2}, {{0.06, 0.02, 0}, {0, 0.06, 0}, {0, 0, -0.06}}, {41, 44, 41}},
    };
    for (size_t n = 0; n < 3; n++) {
        float sign = n == 1 ? -1 : 1;
        weft_array field = bowl(&lattices[n], sign);
        weft_mesh *mesh =
            extract_with(&field, (double[]){sign}, 1,
                         WEFT_OPTIONS(weft_isosurface_options, .lattice = &lattices[n],
                                      .inside = sign > 0 ? WEFT_INSIDE_BELOW : WEFT_INSIDE_ABOVE));
        double area, volume;
        assert_ok(weft_mesh_measure(mesh, 0, &area, &volume));
        assert_true(fabs(area / (4 * M_PI) - 1) < 0.003 &&
                    fabs(volume / (4 * M_PI / 3) - 1) < 0.005);
        for (uint64_t i = 0; i < 3 * only(mesh)->vertex_count; i++)
            assert_true(fabsf(only(mesh)->normals[i] - only(mesh)->positions[i]) < 1e-3f);
        weft_mesh_release(mesh);
        free(field.data);
    }
}

static void odd_values_give_finite_closed_surfaces(void **state) {
    (void)state;
    const float odd[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-44f, -1e-44f, -0.0f};
    weft_array field = random_field(1, 7, 8, 9, true);
    uint64_t seed = 2;
    for (uint64_t at = 0; at < weft_array_get_count(&field); at++)
        if (((float *)field.data)[at] != 0 && test_random(&seed) % 2)
            ((float *)field.data)[at] = odd[test_random(&seed) % 8];
    const double levels[] = {0.5, -0.5, 1e-45, 3e38, 1e300};
    weft_mesh *mesh = extract_with(&field, levels, 5, NULL);
    for (size_t i = 0; i < 5; i++) {
        const weft_surface *surface = weft_mesh_get_surface(mesh, i);
        assert_int_equal(surface->vertex_count, count_crossed_edges(&field, levels[i]));
        assert_closed(surface);
        assert_well_formed(surface);
    }
    weft_mesh_release(mesh);
    free(field.data);
}

static void a_value_at_the_level_is_outside_and_joins_no_vertices(void **state) {
    (void)state;
    weft_array field = new_field(WEFT_F32, 3, 3, 3);
    for (int at = 0; at < 27; at++)
        ((float *)field.data)[at] = at == 13 ? 0.25f : 1;
    weft_mesh *mesh = extract(&field, 0.25);
    double volume;
    assert_ok(weft_mesh_measure(mesh, 0, NULL, &volume));
    assert_int_equal(only(mesh)->triangle_count, 8);
    assert_true(volume < 0 && volume > -1e-15);
    weft_mesh_release(mesh);
    /* This level rounds to 0.25 in f32, but is below it. */
    mesh = extract(&field, 0.25 - 1e-12);
    assert_int_equal(only(mesh)->triangle_count, 0);
    weft_mesh_release(mesh);
    free(field.data);
}

static bool count_call(void *context, const weft_progress *progress) {
    (void)progress;
    ++*(unsigned *)context;
    return true;
}

static void any_budget_gives_the_same_bits(void **state) {
    (void)state;
    weft_array field = random_field(3, 91, 35, 23, false);
    thin_out(&field, 12);
    weft_mesh *whole = extract_with(&field, both_signs, 2, NULL);
    const weft_limits narrow[] = {{sizeof *narrow, .max_binding_size = 14000},
                                  {sizeof *narrow, .max_binding_size = 30000},
                                  {sizeof *narrow}};
    for (size_t n = 0; n < 3; n++) {
        unsigned slabs = 0;
        weft_mesh *mesh;
        weft_job_options job = {sizeof job,
                                test_device,
                                .limits = &narrow[n],
                                .budget = n == 2 ? 160000 : 0,
                                .progress = count_call,
                                .context = &slabs};
        assert_ok(weft_isosurface_extract(&field, both_signs, 2, NULL, &job, &mesh));
        /* The CPU reads the field in place, so it needs little of a budget. */
        assert_true(slabs > 1 ||
                    (job.budget && weft_device_get_info(test_device)->kind == WEFT_DEVICE_CPU));
        assert_same_mesh(mesh, whole);
        weft_mesh_release(mesh);
    }
    weft_mesh_release(whole);
    free(field.data);
}

static weft_array upload(const weft_array *array, const void *memory, uint64_t size, uint64_t gap) {
    weft_array copy = *array;
    assert_ok(weft_buffer_create(test_device, gap + size, NULL, &copy.buffer));
    assert_ok(weft_buffer_write(copy.buffer, gap, memory, size));
    copy.offset = gap + (uint64_t)((char *)array->data - (const char *)memory);
    copy.data = NULL;
    return copy;
}

static void assert_gives(const weft_array *field, const weft_mesh *wanted) {
    weft_mesh *mesh;
    weft_job_options job = {sizeof job, test_device,
                            .limits = WEFT_OPTIONS(weft_limits, .max_binding_size = 12000)};
    assert_ok(weft_isosurface_extract(field, both_signs, 2, NULL, &job, &mesh));
    assert_same_mesh(mesh, wanted);
    weft_mesh_release(mesh);
}

static void a_field_on_the_device_is_read_where_it_is(void **state) {
    (void)state;
    weft_array field = random_field(4, 19, 21, 11, false);
    weft_mesh *wanted = extract_with(&field, both_signs, 2, NULL);
    weft_array resident = upload(&field, field.data, 4 * weft_array_get_count(&field), 12);
    assert_gives(&resident, wanted);
    weft_array view = resident;
    view.offset = 4;
    assert_ok(weft_buffer_create_view(resident.buffer, 8, weft_buffer_get_size(resident.buffer) - 8,
                                      &view.buffer));
    assert_gives(&view, wanted);
    weft_buffer_release(view.buffer);
    weft_buffer_release(resident.buffer);
    weft_mesh_release(wanted);
    free(field.data);
}

static void other_dtypes_and_strides_give_the_same_mesh(void **state) {
    (void)state;
    if (gets_a_sample())
        skip_because("this device gets only a sample");
    enum { N0 = 19, N1 = 21, N2 = 11, COUNT = N0 * N1 * N2 };
    weft_array field = random_field(5, N0, N1, N2, false);
    int16_t *backwards = calloc(COUNT, sizeof *backwards);
    weft_array other = {WEFT_I16, .rank = 3, .data = backwards + COUNT - 1, .shape = {N0, N1, N2},
                        .strides = {-2, -2L * N0, -2L * N0 * N1}};
    for (int at = 0; at < COUNT; at++) {
        float *value = value_at(&field, at % N0, at / N0 % N1, at / N0 / N1);
        *value *= 4;
        backwards[COUNT - 1 - at] = (int16_t)*value;
    }
    weft_mesh *wanted = extract_with(&field, both_signs, 2, NULL);
    weft_array resident = upload(&other, backwards, sizeof *backwards * COUNT, 0);
    assert_gives(&other, wanted);
    assert_gives(&resident, wanted);
    weft_buffer_release(resident.buffer);
    weft_mesh_release(wanted);
    free(backwards);
    free(field.data);
}

static void f64_is_not_narrowed(void **state) {
    (void)state;
    if (gets_a_sample())
        skip_because("this device gets only a sample");
    if (!(weft_device_get_info(test_device)->features & WEFT_FEATURE_F64))
        skip_because("the device has no f64");
    const double scales[] = {1, 1e-200, 1e200};
    weft_array field = new_field(WEFT_F64, 3, 3, 3);
    for (int n = 0; n < 3; n++) {
        for (int at = 0; at < 27; at++)
            ((double *)field.data)[at] = scales[n] * (1e10 + (at == 13));
        weft_mesh *mesh = extract(&field, scales[n] * (1e10 + 0.25));
        double volume;
        assert_ok(weft_mesh_measure(mesh, 0, NULL, &volume));
        assert_true(fabs(volume - 4.0 / 3 * 0.75 * 0.75 * 0.75) < 1e-4);
        assert_well_formed(only(mesh));
        weft_mesh_release(mesh);
    }
    free(field.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_is_closed_and_encloses_its_corners),
        cmocka_unit_test(random_fields_give_closed_surfaces_of_both_signs),
        cmocka_unit_test(every_device_gives_the_same_bits),
        cmocka_unit_test(one_corner_gives_one_triangle),
        cmocka_unit_test(a_checkerboard_gives_all_its_triangles),
        cmocka_unit_test(grids_with_no_cell_or_no_crossing_give_nothing),
        cmocka_unit_test(a_ball_is_round_on_skewed_and_left_handed_axes),
        cmocka_unit_test(odd_values_give_finite_closed_surfaces),
        cmocka_unit_test(a_value_at_the_level_is_outside_and_joins_no_vertices),
        cmocka_unit_test(any_budget_gives_the_same_bits),
        cmocka_unit_test(a_field_on_the_device_is_read_where_it_is),
        cmocka_unit_test(other_dtypes_and_strides_give_the_same_mesh),
        cmocka_unit_test(f64_is_not_narrowed),
    };
    return run_on_each_device_and_simulated(tests);
}
