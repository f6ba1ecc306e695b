#include "pairs_points.h"

#include "tables.h"

#include <math.h>
#include <string.h>

static const char *const axis_names[] = {"x", "y", "z"};

static void add_name(struct words *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (!strcmp(names->items[i], name))
            return;
    names->items[names->count++] = name;
}

static bool is_number(const weft_pairs_options *options, const char *name) {
    for (size_t i = 0; i < options->number_count; i++)
        if (!strcmp(options->numbers[i].name, name))
            return true;
    return false;
}

/* NULL if the input is no field in one of these roles. */
static const char *field_of(const char *input, unsigned roles) {
    int stem = (int)strlen(input) - 2;
    bool is_field = stem > 0 && ((roles & AS_ROWS && !strcmp(input + stem, "_i")) ||
                                 (roles & AS_COLUMNS && !strcmp(input + stem, "_j")));
    return is_field ? format_text("%.*s", stem, input) : NULL;
}

static bool has_column(const weft_table *table, const char *name) {
    return weft_table_find(table, name, &(size_t){0}) != WEFT_ERROR_ARGUMENT;
}

struct point_table read_points(const struct arguments *arguments, const char *path,
                               const weft_formula_info *formula, const weft_pairs_options *options,
                               unsigned roles) {
    struct words names = {allocate(formula->input_count + 4, sizeof(char *))};
    bool needs_distance = false;
    for (size_t i = 0; i < formula->input_count; i++) {
        const char *input = formula->inputs[i]->name, *field = field_of(input, roles);
        needs_distance |= !strcmp(input, "r");
        if (field && !is_number(options, input))
            add_name(&names, field);
    }
    for (size_t i = 0; needs_distance && i < options->coordinate_count; i++)
        add_name(&names, options->coordinates[i]);
    weft_table *table = open_table(arguments, path, names);
    for (size_t axis = 0; needs_distance && !options->coordinate_count && axis < 3; axis++)
        if (has_column(table, axis_names[axis]))
            add_name(&names, axis_names[axis]);

    weft_operand *fields = allocate(names.count + 1, sizeof *fields);
    for (size_t i = 0; i < names.count; i++)
        fields[i].name = names.items[i];
    if (names.count)
        require(weft_table_read(table, fields, names.count));
    else /* A field that no formula can name says how many points there are. */
        fields[names.count++] = (weft_operand){
            "", weft_array_on_host(WEFT_F64, NULL, weft_table_get_info(table)->row_count)};
    return (struct point_table){table, {sizeof(weft_points), fields, names.count}};
}

bool wants_grid(const struct arguments *arguments) {
    bool count = read_grid_count(arguments), like = option_value(arguments, OPTION_LIKE);
    bool spacing = read_positive(arguments, OPTION_SPACING, 0) > 0;
    if (count + spacing + like > 1)
        fail_usage("give only one of --grid, --spacing and --like");
    if (read_positive(arguments, OPTION_PADDING, 0) > 0 && !count && !spacing)
        fail_usage("--padding goes with --grid or --spacing");
    return count || spacing || like;
}

weft_lattice lattice_round(const struct arguments *arguments, weft_table *table) {
    static const double usual_padding = 4, most_steps = 1 << 20;
    double padding = read_positive(arguments, OPTION_PADDING, usual_padding);
    double spacing = read_positive(arguments, OPTION_SPACING, 0);
    uint64_t count = read_grid_count(arguments);
    weft_lattice lattice = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        weft_operand column = {axis_names[axis], {WEFT_F64}};
        require(weft_table_read(table, &column, 1));
        double least = INFINITY, most = -INFINITY;
        for (uint64_t i = 0; i < column.array.shape[0]; i++) {
            least = fmin(least, ((const double *)column.array.data)[i]);
            most = fmax(most, ((const double *)column.array.data)[i]);
        }
        double width = most - least + 2 * padding;
        if (!isfinite(width))
            fail("a grid needs points with a finite %s to go round", axis_names[axis]);
        double steps = count ? (double)(count - 1) : ceil(width / spacing);
        if (steps > most_steps)
            fail("the grid would have more than %.0f points along %s", most_steps,
                 axis_names[axis]);
        lattice.counts[axis] = (uint64_t)steps + 1;
        lattice.steps[axis][axis] = count ? width / steps : spacing;
        lattice.origin[axis] = (least + most - steps * lattice.steps[axis][axis]) / 2;
    }
    return lattice;
}
