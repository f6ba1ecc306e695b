/* The inputs of `weft eval`: numbers, .npy files and the columns of tables. */
#ifndef WEFT_CLI_EVAL_INPUTS_H
#define WEFT_CLI_EVAL_INPUTS_H

#include "arguments.h"

struct inputs {
    weft_operand *operands;
    size_t count;
    weft_table *main_table; /* the first that is given, which the results are added to; or NULL */
    struct input_file *files;
    size_t file_count;
};

/* Whether an operand names a table, and is no NAME=VALUE. */
bool is_table(const char *word);

/* As Python would take the text. */
bool read_number(const char *text, weft_array *number);

bool has_table_input(const struct arguments *arguments);

struct inputs read_inputs(const struct arguments *arguments, const weft_formula_info *formula);
void release_inputs(const struct inputs *inputs);

#endif
