/* A formula before any input's type is known. */
#ifndef WEFT_FORMULA_EXPRESSION_H
#define WEFT_FORMULA_EXPRESSION_H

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
    uint32_t node;
};

struct expression_output {
    weft_formula_output info;
    uint32_t node;
};

struct expression {
    struct source source;
    struct dag dag;
    LIST(struct span) spans; /* for each node, where it is first written */
    LIST(struct expression_input) inputs;
    /* The last statement, and each assigned name that does not start with an underscore. */
    LIST(struct expression_output) outputs;
    uint32_t value; /* the output that the last statement gives */
    struct hash_index input_index, output_index;
    weft_formula_info info;
};

/* Fills in an expression that has its source. Fails through the arena. */
void expression_parse(struct arena *arena, struct expression *expression);

/* Text that parses to the same outputs, of which the last must be the value. */
const char *expression_to_text(struct arena *arena, const struct expression *expression);

/* The node of the input of that name, which is added if it is new. */
uint32_t expression_add_input(struct expression *expression, const char *name, struct span span);
uint32_t expression_add_node(struct expression *expression, struct node node, struct span span);

/* Adds an output, or changes the one of that name. It becomes the expression's value. */
void expression_assign(struct expression *expression, const char *name, uint32_t node);

/* Drops the outputs that are private, and fills in the info. */
void expression_finish(struct expression *expression);

/* The index of the input of that name, or the number of inputs if there is none. */
uint32_t expression_find_input(const struct expression *expression, const char *name, size_t size);

/* The same for outputs, where NULL names the last statement. */
uint32_t expression_find_output(const struct expression *expression, const char *name);

#endif
