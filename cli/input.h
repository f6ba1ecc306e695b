/* Reading files, and what the commands that take WGSL have in common. */
#ifndef WEFT_CLI_INPUT_H
#define WEFT_CLI_INPUT_H

#include "arguments.h"

struct contents {
    char *bytes; /* followed by a NUL */
    uint64_t size;
};

/* Reads a file or a pipe of at most `limit` bytes; "-" is standard input. */
struct contents read_file(const char *path, uint64_t limit);

/* Reads the WGSL file that is the command's subject, and prints its warnings. */
weft_status load_module(const struct arguments *arguments, weft_module **out_module);

/* From --entry, --set and --unchecked. */
weft_kernel_options read_kernel_options(const struct arguments *arguments);

#endif
