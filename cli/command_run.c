#include "input.h"
#include "variables.h"

#include <inttypes.h>
#include <stdio.h>

/* How much to run, as the command line has it. */
struct extent {
    uint64_t counts[3];
    bool in_threads;
};

struct save {
    struct place place;
    const char *path;
};

static struct extent read_extent(const struct arguments *arguments) {
    const char *groups = option_value(arguments, OPTION_GROUPS);
    const char *threads = option_value(arguments, OPTION_THREADS);
    if (!groups == !threads)
        fail_usage("'weft run' needs either --groups or --threads");
    struct extent extent = {{1, 1, 1}, threads != NULL};
    const char *text = threads ? threads : groups, *at = text;
    for (int axis = 0; axis < 3 && read_count(&at, &extent.counts[axis]); axis++) {
        if (!*at)
            return extent;
        if (*at++ != ',')
            break;
    }
    fail_usage("%s takes one to three whole numbers, as X[,Y,Z], not '%s'",
               threads ? "--threads" : "--groups", text);
}

static weft_grid grid_for(struct extent extent, const weft_entry *entry) {
    uint32_t groups[3];
    for (int axis = 0; axis < 3; axis++) {
        uint64_t size = extent.in_threads ? entry->workgroup_size[axis] : 1;
        uint64_t count = extent.counts[axis] / size + (extent.counts[axis] % size != 0);
        if (count > UINT32_MAX)
            fail("%" PRIu64 " workgroups along %c are too many: the limit is %" PRIu32, count,
                 "xyz"[axis], UINT32_MAX);
        groups[axis] = (uint32_t)count;
    }
    return (weft_grid){groups[0], groups[1], groups[2]};
}

static void require_contents(const struct variable *variable) {
    const char *name = variable->binding->name;
    const weft_type *type = variable->binding->type;
    const char *hint = type->kind == WEFT_TYPE_ARRAY    ? "=FILE.npy, =FILE.bin or =zeros:COUNT"
                       : type->kind == WEFT_TYPE_STRUCT ? ".FIELD=VALUE, =FILE.bin or =zeros:1"
                                                        : "=VALUE";
    if (!variable->bytes)
        fail("no buffer is given for '%s', which is %s: add %s%s", name, type->name, name, hint);
    if (variable->size < type->size)
        fail("'%s' is too short: it has %" PRIu64 " bytes, but %s needs at least %" PRIu64
             ", with one element or more in its runtime-sized array",
             name, variable->size, type->name, type->size);
}

static void assign_variables(const struct variables *variables, const struct words *words,
                             const weft_entry *entry) {
    for (size_t i = 0; i < words->count; i++) {
        struct assignment given = split_assignment(words->items[i], "VAR=FILE or VAR=VALUE");
        struct place place = variables_find(variables, given.name);
        place_assign(&place, given.value, variables->size_limit);
    }
    for (size_t i = 0; i < variables->count; i++)
        if (variables->items[i].bytes)
            require_contents(&variables->items[i]);
    for (size_t i = 0; i < entry->binding_count; i++)
        require_contents(variables_find(variables, entry->bindings[i]->name).variable);
}

static struct save *read_saves(const struct variables *variables, const struct words *words) {
    struct save *saves = allocate(words->count, sizeof *saves);
    for (size_t i = 0; i < words->count; i++) {
        struct assignment given = split_assignment(words->items[i], "--save VAR=FILE");
        saves[i] = (struct save){variables_find(variables, given.name), given.value};
        place_check_file(&saves[i].place, saves[i].path);
        require_contents(saves[i].place.variable);
    }
    return saves;
}

static void dispatch(weft_device *device, weft_kernel *kernel, const struct variables *variables,
                     weft_grid grid) {
    weft_argument *bound = allocate(variables->count, sizeof *bound);
    size_t count = 0;
    for (size_t i = 0; i < variables->count; i++) {
        struct variable *variable = &variables->items[i];
        if (!variable->bytes)
            continue;
        require(weft_buffer_create(device, variable->size,
                                   WEFT_OPTIONS(weft_buffer_options, .data = variable->bytes),
                                   &variable->buffer));
        bound[count++] = (weft_argument){variable->binding->name, variable->buffer};
    }
    require(weft_kernel_dispatch(kernel, bound, count, grid));
    require(weft_device_wait(device));
    for (size_t i = 0; i < variables->count; i++) {
        struct variable *variable = &variables->items[i];
        if (variable->buffer && variable->binding->writable)
            require(weft_buffer_read(variable->buffer, 0, variable->bytes, variable->size));
        weft_buffer_release(variable->buffer);
    }
}

static void save_files(const struct save *saves, size_t count) {
    weft_array_file *files = allocate(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i] = place_to_file(&saves[i].place, saves[i].path);
    require(weft_array_save(files, count));
}

static void print_writable(const struct variables *variables) {
    for (size_t i = 0; i < variables->count; i++) {
        const struct variable *variable = &variables->items[i];
        if (!variable->bytes || !variable->binding->writable)
            continue;
        printf("%s = ", variable->binding->name);
        layout_print(variable->binding->type, variable_length(variable), variable->bytes);
        putchar('\n');
    }
}

static void run_kernel(const struct arguments *arguments) {
    struct extent extent = read_extent(arguments);
    weft_kernel_options options = read_kernel_options(arguments);
    weft_module *module;
    weft_device *device;
    weft_kernel *kernel;
    require(load_module(arguments, &module));
    require(weft_device_open(option_value(arguments, OPTION_DEVICE), &device));
    require(weft_kernel_create(device, module, &options, &kernel));
    const weft_entry *entry = weft_kernel_get_info(kernel)->entry;

    struct variables variables =
        variables_create(module, weft_device_get_info(device)->max_binding_size);
    assign_variables(&variables, &arguments->operands, entry);
    const struct words *save_words = &arguments->options[OPTION_SAVE];
    const struct save *saves = read_saves(&variables, save_words);
    dispatch(device, kernel, &variables, grid_for(extent, entry));
    if (save_words->count)
        save_files(saves, save_words->count);
    else
        print_writable(&variables);

    weft_kernel_release(kernel);
    weft_device_release(device);
    weft_module_release(module);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a WGSL kernel",
    .usage = "FILE.wgsl (--groups X[,Y,Z] | --threads X[,Y,Z]) [VAR=CONTENTS]... "
             "[--save VAR=FILE]...",
    .details = "VAR is a storage or uniform variable, or a part of one such as params.size[1].\n"
               "With no --save, the writable variables are printed.\n\n"
               "  VAR=FILE.npy     an array of the variable's scalar type\n"
               "  VAR=FILE.bin     raw bytes, in WGSL's layout\n"
               "  VAR=zeros:COUNT  an array of COUNT elements, all zero\n"
               "  VAR.FIELD=VALUE  a number, or several with commas; fields left out are zero\n",
    .example = "weft run scale.wgsl --threads 1000 x=x.npy y=zeros:1000 params.gain=2 "
               "--save y=y.npy",
    .subject = "a WGSL file",
    .takes_operands = true,
    .options = TAKES(ENTRY) | TAKES(GROUPS) | TAKES(THREADS) | TAKES(SET) | TAKES(SAVE) |
               TAKES(DEVICE) | TAKES(UNCHECKED) | TAKES(STRICT),
    .run = run_kernel,
};
