#include "input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The library has a lower limit. This one only stops an endless stream. */
enum { LARGEST_SOURCE = 256 << 20 };

static void require_within(const char *path, uint64_t size, uint64_t limit) {
    if (size > limit)
        fail("%s is too large: the limit is %" PRIu64 " bytes", path, limit);
}

struct contents read_file(const char *path, uint64_t limit) {
    FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    require_within(path, (uint64_t)status.st_size, limit);
    struct contents contents = {0};
    for (uint64_t capacity = (uint64_t)status.st_size + BUFSIZ; !feof(file); capacity *= 2) {
        contents.bytes = enlarge(contents.bytes, contents.size, capacity + 1);
        contents.size += fread(contents.bytes + contents.size, 1, capacity - contents.size, file);
        if (ferror(file))
            fail("cannot read %s: %s", path, strerror(errno));
        require_within(path, contents.size, limit);
    }
    if (file != stdin)
        fclose(file);
    return contents;
}

weft_status load_module(const struct arguments *arguments, weft_module **out_module) {
    const char *path = arguments->subject;
    struct contents source = read_file(path, LARGEST_SOURCE);
    weft_module_options options = {.struct_size = sizeof options,
                                   .name = strcmp(path, "-") ? path : "<stdin>",
                                   .length = source.size,
                                   .strict = option_value(arguments, OPTION_STRICT) != NULL};
    weft_status status = weft_module_create(source.bytes, &options, out_module);
    if (status != WEFT_OK)
        return status;
    const weft_module_info *info = weft_module_get_info(*out_module);
    for (size_t i = 0; i < info->warning_count; i++)
        fprintf(stderr, "%s\n", info->warnings[i]->text);
    return WEFT_OK;
}

static weft_constant read_constant(const char *word) {
    struct assignment given = split_assignment(word, "--set OVERRIDE=VALUE");
    weft_constant constant = {given.name, !strcmp(given.value, "true")};
    bool is_bool = constant.value != 0 || !strcmp(given.value, "false");
    if (!is_bool && weft_element_parse(WEFT_F64, given.value, &constant.value) != WEFT_OK)
        fail("--set %s: %s", given.name, weft_last_error());
    return constant;
}

weft_kernel_options read_kernel_options(const struct arguments *arguments) {
    const struct words *settings = &arguments->options[OPTION_SET];
    weft_constant *constants = allocate(settings->count, sizeof *constants);
    for (size_t i = 0; i < settings->count; i++)
        constants[i] = read_constant(settings->items[i]);
    return (weft_kernel_options){.struct_size = sizeof(weft_kernel_options),
                                 .entry = option_value(arguments, OPTION_ENTRY),
                                 .constants = constants,
                                 .constant_count = settings->count,
                                 .unchecked = option_value(arguments, OPTION_UNCHECKED) != NULL};
}
