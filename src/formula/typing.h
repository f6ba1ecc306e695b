/* NumPy 2's rules for types, applied while a DAG is built. */
#ifndef WEFT_FORMULA_TYPING_H
#define WEFT_FORMULA_TYPING_H

#include "formula/numbers.h"

/* Where NumPy raises an error for an array's values. The node is a bool of rank 0, and the
 * evaluation fails with the message if it is true. */
struct value_check {
    uint32_t node;
    const char *message;
};

/* What is known of a plain number before the call. */
struct plain_fact {
    enum number_kind kind;
    bool known;
    struct number value;
    bool sampled; /* not known, but `value` is that of the call being typed */
};

/* Start one as {.dag.arena = arena}. All that takes it fails through that arena. */
struct typer {
    struct dag dag;
    LIST(struct plain_fact) facts; /* for each node */
    LIST(struct value_check) checks;
};

/* The type in which arrays of these two meet. */
weft_dtype promote(weft_dtype a, weft_dtype b);

/* Each returns a node of the typer's DAG. */
uint32_t type_array(struct typer *typer, uint32_t input, weft_dtype dtype, bool varies);
uint32_t type_number(struct typer *typer, uint32_t input, struct number sample);
uint32_t type_literal(struct typer *typer, struct number value);

/* Takes an operation, cast or reduction as it is written, with operands in the typer's DAG. */
uint32_t type_operation(struct typer *typer, struct node written);

/* Gives a plain number the dtype that numpy.asarray() would. */
uint32_t type_as_array(struct typer *typer, uint32_t id);

#endif
