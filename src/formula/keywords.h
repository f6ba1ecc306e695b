/* Keyword arguments, and their places in a node. */
#ifndef WEFT_FORMULA_KEYWORDS_H
#define WEFT_FORMULA_KEYWORDS_H

#include "formula/dag.h"
#include "weft/terms.h"

struct keyword {
    const char *name;
    enum op_option option;
    int32_t least, greatest;
};

enum { KEYWORD_COUNT = 4 };

/* In the order of NumPy's positional arguments. */
extern const struct keyword keywords[KEYWORD_COUNT];

/* Whether the options give it a value other than its default. */
bool keyword_get(const struct keyword *keyword, const weft_call_options *options,
                 int32_t *out_value);

/* Takes a value within the keyword's range. */
void keyword_set(const struct keyword *keyword, int32_t value, struct node *node);

weft_call_options node_options(const struct node *node);

/* The name by which a node with operands is called. */
const char *node_function(const struct node *node);

#endif
