#include "job.h"
#include "mesh_output.h"

#include <stdio.h>
#include <string.h>

/* A field from a file of either kind. */
struct field {
    weft_cube *cube;
    weft_npy *npy;
    weft_array values;
    weft_lattice lattice;
};

static weft_inside read_inside(const struct arguments *arguments) {
    const char *text = option_value(arguments, OPTION_INSIDE);
    if (!text)
        return WEFT_INSIDE_BY_SIGN;
    if (strcmp(text, "above") != 0 && strcmp(text, "below") != 0)
        fail_usage("--inside takes above or below, not '%s'", text);
    return strcmp(text, "above") ? WEFT_INSIDE_BELOW : WEFT_INSIDE_ABOVE;
}

static struct numbers read_levels(const struct arguments *arguments, const char *output) {
    const char *text = option_value(arguments, OPTION_ISO);
    if (!text)
        fail_usage("'weft isosurface' needs a level: --iso V");
    struct numbers given = read_numbers("--iso", text);
    bool shows_orbital = is_cube_path(arguments->subject) && output &&
                         has_extension(output, ".png") && given.count == 1 &&
                         !option_value(arguments, OPTION_INSIDE);
    if (!shows_orbital && !option_value(arguments, OPTION_BOTH))
        return given;
    struct numbers both = {allocate(2 * given.count, sizeof(double)), 0};
    for (size_t i = 0; i < given.count; i++) {
        both.values[both.count++] = given.values[i];
        if (given.values[i] != 0)
            both.values[both.count++] = -given.values[i];
    }
    return both;
}

static void read_triple(const char *name, const char *text, double *triple) {
    struct numbers given = read_numbers(name, text);
    if (given.count != 1 && given.count != 3)
        fail_usage("%s takes one number or X,Y,Z, not '%s'", name, text);
    for (size_t axis = 0; axis < 3; axis++)
        triple[axis] = given.values[axis % given.count];
}

static struct field open_npy(const struct arguments *arguments) {
    const char *spacing = option_value(arguments, OPTION_SPACING);
    const char *origin = option_value(arguments, OPTION_ORIGIN);
    if (option_value(arguments, OPTION_FIELD))
        fail_usage("--field is for cube files");
    struct field field = {0};
    double steps[3];
    read_triple("--spacing", spacing ? spacing : "1", steps);
    read_triple("--origin", origin ? origin : "0", field.lattice.origin);
    weft_status status = weft_npy_open(arguments->subject, &field.npy);
    if (status == WEFT_ERROR_FILE && !has_extension(arguments->subject, ".npy"))
        fail("%s\nA cube file's name must end in .cube or .cub. A Molden file goes to 'weft "
             "orbital'.",
             weft_last_error());
    require(status);
    field.values = *weft_npy_get_array(field.npy);
    for (int axis = 0; axis < 3; axis++) {
        field.lattice.steps[axis][axis] = steps[axis];
        field.lattice.counts[axis] = field.values.shape[axis];
    }
    return field;
}

static struct field open_cube(const struct arguments *arguments) {
    if (option_value(arguments, OPTION_SPACING) || option_value(arguments, OPTION_ORIGIN))
        fail_usage("a cube file has its own grid, so it takes no --spacing or --origin");
    const char *choice = option_value(arguments, OPTION_FIELD), *at = choice;
    uint64_t number = 1;
    if (choice && (!read_count(&at, &number) || *at || !number))
        fail_usage("--field takes a number from 1, not '%s'", choice);
    struct field field = {0};
    require(weft_cube_open(arguments->subject, &field.cube));
    const weft_cube_info *info = weft_cube_get_info(field.cube);
    if (number > info->field_count)
        fail("%s has no field %s, but only %zu", arguments->subject, choice, info->field_count);
    if (!choice && info->field_count > 1)
        fprintf(stderr, "weft: taking the first of %zu fields; --field N takes another\n",
                info->field_count);
    field.lattice = info->lattice;
    field.values = info->values;
    field.values.data = (char *)info->values.data + (int64_t)(number - 1) * info->values.strides[0];
    require(weft_array_set_shape(&field.values, 3, info->lattice.counts));
    return field;
}

static void extract(const struct arguments *arguments) {
    struct mesh_output output = read_mesh_output(arguments);
    struct numbers levels = read_levels(arguments, output.path);
    weft_isosurface_options options = {sizeof options, .inside = read_inside(arguments)};
    weft_job_options *job = job_begin(arguments);
    struct field field =
        is_cube_path(arguments->subject) ? open_cube(arguments) : open_npy(arguments);
    options.lattice = &field.lattice;
    weft_mesh *mesh;
    if (job_end(job, weft_isosurface_extract(&field.values, levels.values, levels.count, &options,
                                             job, &mesh))) {
        const weft_cube_info *cube = field.cube ? weft_cube_get_info(field.cube) : NULL;
        write_mesh(&output, mesh, cube ? cube->atoms : NULL, cube ? cube->atom_count : 0,
                   cube ? "bohr" : NULL);
    }
    weft_mesh_release(mesh);
    weft_cube_release(field.cube);
    weft_npy_release(field.npy);
}

const struct command isosurface_command = {
    .name = "isosurface",
    .summary = "Make a mesh or a picture of the surface where a field has a value",
    .usage = "FIELD.cube|FIELD.npy --iso V[,V]... [-o OUT.ply|.obj|.png]",
    .details =
        "A surface encloses the values above its level, or below a negative one, and faces\n"
        "away from them. Its area and volume are printed. The picture of a cube file at one\n"
        "level shows its atoms and both signs. With no -o, the mesh is printed as OBJ.\n",
    .example = "weft isosurface homo.cube --iso 0.05 --both -o lobes.ply",
    .subject = "a .cube or .npy file",
    .options = TAKES(OUTPUT) | TAKES(ISO) | TAKES(BOTH) | TAKES(INSIDE) | TAKES(FIELD) |
               TAKES(SPACING) | TAKES(ORIGIN) | TAKES_PICTURE | JOB_OPTIONS,
    .run = extract,
};
