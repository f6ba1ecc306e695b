/* What the files that type operations share. Each function returns a node of the typer's DAG. */
#ifndef WEFT_FORMULA_TYPING_RULES_H
#define WEFT_FORMULA_TYPING_RULES_H

#include "base/dtype.h"
#include "formula/typing.h"

/* Types an operation without a payload. */
#define APPLY(typer, operation, ...)                                                               \
    type_operation(typer, (struct node){operation, .operands = {__VA_ARGS__}})

static inline weft_dtype dtype_of(const struct typer *typer, uint32_t id) {
    return dag_node(&typer->dag, id)->dtype;
}

static inline uint32_t type_integer(struct typer *typer, wide_integer value) {
    return type_literal(typer, number_integer(value));
}

static inline uint32_t type_real(struct typer *typer, double value) {
    return type_literal(typer, number_real(value));
}

/* Adds a node whose operands already have the types that it needs. */
uint32_t typer_add(struct typer *typer, struct node node);

/* Leaves a node as it is if `dtype` is none. A plain number must fit. */
uint32_t type_cast(struct typer *typer, uint32_t id, weft_dtype dtype);

/* A bool, which is plain if the node is. */
uint32_t type_truth(struct typer *typer, uint32_t id);

/* The type in which `op` works on these operands, or none if all are plain. Fails if NumPy has no
 * such operation. */
weft_dtype working_dtype(struct typer *typer, unsigned op, const uint32_t *operands);

/* An operation by its rule alone. */
uint32_t type_by_rule(struct typer *typer, struct node written);

/* Makes the evaluation fail if any element of the bool `id` is true. */
void typer_refuse_if(struct typer *typer, uint32_t id, const char *message);

uint32_t type_function(struct typer *typer, struct node written);
uint32_t type_reduction(struct typer *typer, struct node written);

#endif
