/* Which of a formula's outputs `weft eval` computes, and where they go. */
#ifndef WEFT_CLI_EVAL_OUTPUTS_H
#define WEFT_CLI_EVAL_OUTPUTS_H

#include "eval_inputs.h"

struct outputs {
    weft_operand *operands;
    size_t count;
    struct destination *destinations;
    size_t destination_count;
    bool writes_files;
};

/* From -o, --save and --columns. Fails on wrong usage. */
struct outputs choose_outputs(const struct arguments *arguments, const weft_formula_info *formula,
                              bool has_table);

/* Gives memory to the operands, which have been described: that of their files, where it can. */
void map_outputs(const struct outputs *outputs, const struct inputs *inputs, weft_writer *writer);

/* Writes what is not yet in its file. Results with a value for each row of `table`, which may be
 * NULL, become new columns of it. */
void write_outputs(const struct outputs *outputs, weft_writer *writer, weft_table *table);

#endif
