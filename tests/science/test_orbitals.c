/* The orbital kernels on every device, against a sum over one basis function at a time. */
#include "science/surfaces.h"
#include "support/devices.h"

/* Two clusters of atoms, far from the origin, with every degree and a sharp core among them. */
enum { ATOMS = 11, SHELLS = 2 * ATOMS, PRIMITIVES = 3, ORBITALS = 5, MOST_FUNCTIONS = 200 };

static const char *const orders[] = {
    " ",
    "x y z ",
    "xx yy zz xy xz yz ",
    "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz ",
    "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy ",
    ("zzzzz yzzzz yyzzz yyyzz yyyyz yyyyy xzzzz xyzzz xyyzz xyyyz xyyyy xxzzz xxyzz xxyyz xxyyy "
     "xxxzz xxxyz xxxyy xxxxz xxxxy xxxxx "),
};

static weft_atom atoms[ATOMS];
static weft_shell shells[SHELLS];
static double exponents[SHELLS][PRIMITIVES], contractions[SHELLS][PRIMITIVES];
static double coefficients[ORBITALS * MOST_FUNCTIONS];
static const weft_orbital orbitals[ORBITALS] = {{-3, 2}, {-2, 2}, {-1, 1.5}, {0, 1}, {1, 0.25}};
static weft_molecule_description description;
static weft_molecule *molecule;

static const size_t every_orbital[ORBITALS] = {0, 1, 2, 3, 4};
static const weft_orbital_options several = {sizeof several, .orbitals = every_orbital,
                                             .orbital_count = ORBITALS};
static const weft_orbital_options density = {sizeof density, WEFT_QUANTITY_DENSITY};
enum { HOMO = 3 };

static const weft_lattice along_axes = {
    {997, 3, -3}, {{1.9, 0, 0}, {0, -1.1, 0}, {0, 0, 0.21}}, {9, 6, 35}};
static const weft_lattice skewed = {
    {998, -2, -2}, {{1.7, 0.3, 0}, {0.2, 0, 0.9}, {-0.1, 0.6, 0.1}}, {7, 5, 9}};

#define ON_DEVICE(...) WEFT_OPTIONS(weft_job_options, .device = test_device, __VA_ARGS__)

static double uniform(uint64_t *seed, double low, double high) {
    return low + (high - low) * (double)(test_random(seed) >> 11) * 0x1p-53;
}

static void make_molecule(void) {
    uint64_t seed = 8;
    size_t functions = 0;
    for (uint32_t i = 0; i < SHELLS; i++) {
        uint32_t atom = i % ATOMS, degree = i < ATOMS ? i % 2 : i % 6;
        atoms[atom] =
            (weft_atom){{1000 + atom, uniform(&seed, -1, 1), uniform(&seed, -1, 3)}, 6, 6};
        for (int p = 0; p < PRIMITIVES; p++) {
            exponents[i][p] = (p == 1 ? 1.25 : uniform(&seed, 0.3, 0.6)) * (p == 2 ? 40 : 1);
            contractions[i][p] = uniform(&seed, -1, 1);
        }
        shells[i] = (weft_shell){exponents[i], contractions[i], PRIMITIVES - i % 2, atom, degree};
        functions += (degree + 1) * (degree + 2) / 2;
    }
    for (size_t i = 0; i < ORBITALS * functions; i++)
        coefficients[i] = uniform(&seed, -1, 1);
    description = (weft_molecule_description){
        sizeof description, atoms,    ATOMS,    shells,       SHELLS,
        .cartesian = true,  orbitals, ORBITALS, coefficients, functions};
    if (weft_molecule_create(&description, &molecule) != WEFT_OK)
        abort();
}

/* Adds a shell's functions to each orbital, and returns how many they are. */
static size_t add_shell(const weft_shell *shell, size_t first, const double *point, double *sums) {
    double offset[3], radial = 0, degree = shell->angular_momentum;
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = point[axis] - atoms[shell->atom].position[axis];
    for (uint32_t p = 0; p < shell->primitive_count; p++) {
        double a = shell->exponents[p];
        radial += shell->coefficients[p] * pow(2 * a / M_PI, 0.75) * pow(4 * a, degree / 2) *
                  exp(-a * dot3(offset, offset));
    }
    size_t count = 0;
    for (const char *at = orders[shell->angular_momentum]; *at; at++, count++) {
        double value = radial;
        for (int powers[3] = {0}; *at != ' '; at++)
            value *= offset[*at - 'x'] / sqrt(2 * powers[*at - 'x']++ + 1);
        for (size_t i = 0; i < ORBITALS; i++)
            sums[i] += value * coefficients[i * description.function_count + first + count];
    }
    return count;
}

/* The orbitals, and then the density. */
static void compute_reference(const double *point, double *out) {
    memset(out, 0, (ORBITALS + 1) * sizeof *out);
    for (size_t i = 0, first = 0; i < SHELLS; i++)
        first += add_shell(&shells[i], first, point, out);
    for (size_t i = 0; i < ORBITALS; i++)
        out[ORBITALS] += orbitals[i].occupation * out[i] * out[i];
}

static uint64_t count_points(const weft_lattice *lattice) {
    return lattice->counts[0] * lattice->counts[1] * lattice->counts[2];
}

static weft_array new_points(const weft_lattice *lattice) {
    const uint64_t *n = lattice->counts;
    double *points = calloc(count_points(lattice), sizeof(double[3]));
    for (uint64_t p = 0; p < count_points(lattice); p++) {
        uint64_t i = p / n[2] / n[1], j = p / n[2] % n[1], k = p % n[2];
        for (int axis = 0; axis < 3; axis++)
            points[3 * p + axis] = lattice->origin[axis] + (double)i * lattice->steps[0][axis] +
                                   (double)j * lattice->steps[1][axis] +
                                   (double)k * lattice->steps[2][axis];
    }
    weft_array array = {WEFT_F64, .data = points};
    assert_ok(weft_array_set_shape(&array, 2, (uint64_t[]){count_points(lattice), 3}));
    return array;
}

static weft_array new_values(weft_dtype dtype, uint64_t fields, const weft_lattice *lattice) {
    const uint64_t *n = lattice->counts;
    weft_array values = new_field(dtype, fields * n[0], n[1], n[2]);
    assert_ok(weft_array_set_shape(&values, 4, (uint64_t[]){fields, n[0], n[1], n[2]}));
    return values;
}

/* `first` is the reference's index for the values' first field. */
static void assert_right(const weft_array *values, const weft_array *points, size_t first) {
    double error = 0, largest = 0, wanted[ORBITALS + 1];
    uint64_t count = points->shape[0];
    for (uint64_t p = 0; p < count; p++) {
        compute_reference((double *)points->data + 3 * p, wanted);
        for (uint64_t field = 0, at = p; field < values->shape[0]; field++, at += count) {
            double value = values->dtype == WEFT_F32 ? ((float *)values->data)[at]
                                                     : ((double *)values->data)[at];
            assert_true(isfinite(value));
            error = fmax(error, fabs(value - wanted[first + field]));
            largest = fmax(largest, fabs(wanted[first + field]));
        }
    }
    if (!(error < largest * (values->dtype == WEFT_F32 ? 1e-5 : 1e-11)))
        fail_msg("off by %g, with values up to %g", error, largest);
}

static void check(weft_dtype dtype, const weft_orbital_options *options,
                  const weft_lattice *lattice, bool as_points) {
    uint64_t fields = options == &several ? ORBITALS : 1;
    weft_array values = new_values(dtype, fields, lattice), points = new_points(lattice);
    if (as_points) {
        assert_ok(weft_array_set_shape(&values, 2, (uint64_t[]){fields, points.shape[0]}));
        assert_ok(weft_orbital_evaluate_at(molecule, options, &points, &values, ON_DEVICE()));
    } else {
        assert_ok(weft_orbital_evaluate(molecule, options, lattice, &values, ON_DEVICE()));
    }
    assert_right(&values, &points, !options ? HOMO : options == &density ? ORBITALS : 0);
    free(values.data);
    free(points.data);
}

/* Each choice is a kernel of its own, which the devices that stand in for GPUs compile slowly. */
static bool takes_every_kernel(void) {
    return weft_device_get_info(test_device)->kind != WEFT_DEVICE_SOFTWARE &&
           strcmp(test_device_id, "cpu:native") != 0;
}

static void check_every_kernel(weft_dtype dtype) {
    const weft_orbital_options *const choices[] = {NULL, &several, &density};
    for (size_t i = 0; i < 3 && takes_every_kernel(); i++) {
        check(dtype, choices[i], &along_axes, false);
        check(dtype, choices[i], &skewed, false);
        check(dtype, choices[i], &skewed, true);
    }
}

static void values_are_right_in_f32(void **state) {
    (void)state;
    check(WEFT_F32, &several, &along_axes, false);
    check_every_kernel(WEFT_F32);
}

static void values_are_right_in_f64(void **state) {
    (void)state;
    if (!(weft_device_get_info(test_device)->features & WEFT_FEATURE_F64))
        skip_because("the device has no f64");
    check(WEFT_F64, &density, &skewed, true);
    check_every_kernel(WEFT_F64);
}

static bool count_parts(void *context, const weft_progress *progress) {
    (void)progress;
    ++*(unsigned *)context;
    return true;
}

static void chunks_strides_and_buffers_change_no_bit(void **state) {
    (void)state;
    weft_array whole = new_values(WEFT_F32, ORBITALS, &along_axes);
    weft_array cut = new_values(WEFT_F32, ORBITALS, &along_axes), backwards = cut;
    uint64_t size = (uint64_t)whole.strides[0] * ORBITALS;
    assert_ok(weft_orbital_evaluate(molecule, &several, &along_axes, &whole, ON_DEVICE()));

    /* The least budget leaves chunks of one plane, which start anywhere in a tile. */
    unsigned parts = 1;
    backwards.data = (char *)cut.data + (ORBITALS - 1) * cut.strides[0];
    backwards.strides[0] *= -1;
    weft_status status = WEFT_ERROR_MEMORY;
    for (uint64_t budget = 4096; status != WEFT_OK && budget < 1 << 22; budget += 2048)
        status = weft_orbital_evaluate(
            molecule, &several, &along_axes, &backwards,
            ON_DEVICE(.budget = budget, .progress = count_parts, .context = &parts));
    assert_ok(status);
    assert_true(parts >= along_axes.counts[0]);
    for (int64_t i = 0; i < ORBITALS; i++)
        assert_memory_equal((char *)backwards.data + i * backwards.strides[0],
                            (char *)whole.data + i * whole.strides[0], size / ORBITALS);

    enum { BEFORE = 260, AFTER = 4 };
    weft_array on_device = whole;
    on_device.data = NULL;
    on_device.offset = BEFORE;
    assert_ok(weft_buffer_create(test_device, BEFORE + size + AFTER, NULL, &on_device.buffer));
    assert_ok(weft_orbital_evaluate(molecule, &several, &along_axes, &on_device, NULL));
    char *read = malloc(BEFORE + size + AFTER);
    assert_ok(weft_buffer_read(on_device.buffer, 0, read, BEFORE + size + AFTER));
    assert_memory_equal(read, (char[BEFORE]){0}, BEFORE);
    assert_memory_equal(read + BEFORE, whole.data, size);
    assert_memory_equal(read + BEFORE + size, (char[AFTER]){0}, AFTER);
    weft_buffer_release(on_device.buffer);
    free(read);
    free(cut.data);
    free(whole.data);
}

static void lobes_are_closed_and_the_same_in_slabs(void **state) {
    (void)state;
    weft_lattice lattice;
    assert_ok(weft_orbital_fit_lattice(
        molecule, NULL,
        WEFT_OPTIONS(weft_lattice_options, .count = 46, .padding = 0.1, .level = 0.02), &lattice));
    weft_array values = new_field(WEFT_F32, 46, 46, 46);
    weft_mesh *wanted, *whole, *cut;
    assert_ok(weft_orbital_evaluate(molecule, NULL, &lattice, &values, ON_DEVICE()));
    assert_ok(weft_isosurface_extract(&values, (double[]){0.02, -0.02}, 2,
                                      WEFT_OPTIONS(weft_isosurface_options, .lattice = &lattice),
                                      ON_DEVICE(), &wanted));
    unsigned parts = 0;
    assert_ok(weft_orbital_extract_lobes(molecule, NULL, &lattice, 0.02, ON_DEVICE(), &whole));
    assert_ok(weft_orbital_extract_lobes(
        molecule, NULL, &lattice, 0.02,
        ON_DEVICE(.budget = 220 << 10, .progress = count_parts, .context = &parts), &cut));
    assert_true(parts > 2);
    assert_same_mesh(whole, wanted);
    assert_same_mesh(cut, wanted);
    assert_closed(weft_mesh_get_surface(cut, 0));
    assert_closed(weft_mesh_get_surface(cut, 1));
    weft_mesh_release(wanted);
    weft_mesh_release(whole);
    weft_mesh_release(cut);
    free(values.data);
}

/* More than one launch takes, and than lavapipe 22.3 would let one invocation loop over. */
static void hundreds_of_orbitals(void **state) {
    (void)state;
    enum { COPIES = 90 };
    size_t chosen[COPIES * ORBITALS];
    for (size_t i = 0; i < sizeof chosen / sizeof *chosen; i++)
        chosen[i] = i % ORBITALS;
    weft_orbital_options many = {sizeof many, WEFT_QUANTITY_DENSITY, .orbitals = chosen,
                                 .orbital_count = sizeof chosen / sizeof *chosen};
    const weft_lattice lattices[] = {
        {{1003, 0, -1}, {{1, 0, 0}, {0, 0.4, 0}, {0, 0, 0.3}}, {4, 4, 12}},
        {{1003, 0, -1}, {{1, 0, 1}, {0, 0.4, 0}, {0, 0, 0.3}}, {2, 2, 3}}};
    for (size_t n = 0; n < 2; n++) {
        weft_array values = new_values(WEFT_F32, 1, &lattices[n]),
                   points = new_points(&lattices[n]);
        assert_ok(weft_orbital_evaluate(molecule, &many, &lattices[n], &values, ON_DEVICE()));
        for (uint64_t i = 0; i < points.shape[0]; i++)
            ((float *)values.data)[i] /= COPIES;
        assert_right(&values, &points, ORBITALS);
        free(values.data);
        free(points.data);
    }
}

static void thin_empty_and_distant_lattices(void **state) {
    (void)state;
    weft_lattice lattice = along_axes;
    lattice.counts[1] = lattice.counts[2] = 1;
    lattice.origin[1] = lattice.origin[2] = 0;
    check(WEFT_F32, NULL, &lattice, false);
    lattice.counts[1] = 0;
    weft_array values = new_values(WEFT_F32, 1, &lattice);
    assert_ok(weft_orbital_evaluate(molecule, NULL, &lattice, &values, ON_DEVICE()));
    free(values.data);

    lattice = along_axes;
    lattice.origin[2] = -1e19;
    values = new_values(WEFT_F32, 1, &lattice);
    *(float *)values.data = 1;
    assert_ok(weft_orbital_evaluate(molecule, NULL, &lattice, &values, ON_DEVICE()));
    for (uint64_t i = 0; i < count_points(&lattice); i++)
        assert_true(((float *)values.data)[i] == 0);
    free(values.data);
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    weft_array values = new_values(WEFT_F32, 1, &skewed);
    weft_lattice lattice = skewed;
    weft_mesh *mesh;
#define EVALUATE(...)                                                                              \
    weft_orbital_evaluate(molecule, WEFT_OPTIONS(weft_orbital_options, __VA_ARGS__), &lattice,     \
                          &values, NULL)
    assert_fails(EVALUATE(.orbitals = (size_t[]){5}, .orbital_count = 1), WEFT_ERROR_ARGUMENT,
                 "no orbital with the index 5");
    assert_fails(EVALUATE(.orbitals = every_orbital, .orbital_count = 2), WEFT_ERROR_ARGUMENT,
                 "the shape (1, 7, 5, 9), but must have (2, 7, 5, 9)");
    assert_fails(EVALUATE(.dtype = WEFT_F64), WEFT_ERROR_ARGUMENT, "the values are f32");
    assert_fails(EVALUATE(.cutoff = NAN), WEFT_ERROR_ARGUMENT, "cutoff");
    assert_fails(weft_orbital_evaluate_at(molecule, NULL, &values, &values, NULL),
                 WEFT_ERROR_ARGUMENT, "of shape (N, 3)");
    assert_fails(weft_orbital_extract_lobes(molecule, &several, &lattice, 1, NULL, &mesh),
                 WEFT_ERROR_ARGUMENT, "one orbital");
    assert_fails(weft_orbital_extract_lobes(molecule, NULL, &lattice, -1, NULL, &mesh),
                 WEFT_ERROR_ARGUMENT, "above 0");
    lattice.steps[1][1] = INFINITY;
    assert_fails(EVALUATE(), WEFT_ERROR_ARGUMENT, "must be finite");
    free(values.data);

    weft_molecule *made;
    weft_molecule_description wrong = description;
    wrong.cartesian = false;
    assert_fails(weft_molecule_create(&wrong, &made), WEFT_ERROR_ARGUMENT, "spherical functions");
    wrong.atom_count = 3;
    assert_fails(weft_molecule_create(&wrong, &made), WEFT_ERROR_ARGUMENT, "shell 3 is on an atom");
}

int main(void) {
    const struct CMUnitTest on_devices[] = {
        cmocka_unit_test(values_are_right_in_f32),
        cmocka_unit_test(values_are_right_in_f64),
        cmocka_unit_test(chunks_strides_and_buffers_change_no_bit),
        cmocka_unit_test(lobes_are_closed_and_the_same_in_slabs),
        cmocka_unit_test(hundreds_of_orbitals),
        cmocka_unit_test(thin_empty_and_distant_lattices),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(wrong_arguments_are_refused)};
    make_molecule();
    int failed = cmocka_run_group_tests(once, NULL, NULL);
    failed |= run_on_each_device_and_simulated(on_devices);
    weft_molecule_release(molecule);
    return failed;
}
