/* Formula text -> DAG, before any input's type is known. */
#ifndef WEFT_FORMULA_PARSER_H
#define WEFT_FORMULA_PARSER_H

#include "base/source.h"
#include "formula/dag.h"
#include "weft/formula.h"

enum {
    FORMULA_MAX_BYTES = 1 << 20,
    FORMULA_MAX_TERMS = 1 << 15, /* distinct ones */
    FORMULA_MAX_INPUTS = 1000
};

struct expression_input {
    weft_formula_input info;
    struct span first_use;
    double default_value;
};

struct expression {
    struct source source;
    struct dag dag;
    uint32_t root;
    LIST(struct expression_input) inputs;
    struct hash_index input_index;
};

/* Fills in an expression that has its source. Fails through the arena. */
void expression_parse(struct arena *arena, struct expression *expression);

/* The index of the input of that name, or the number of inputs if there is none. */
uint32_t expression_find_input(const struct expression *expression, const char *name, size_t size);

#endif
