/* A formula for inputs of known types: what the host works out for each call, and what the kernel
 * works out for each row. */
#ifndef WEFT_FORMULA_PROGRAM_H
#define WEFT_FORMULA_PROGRAM_H

#include "formula/typed.h"

/* How a kernel reaches its rows. */
enum access {
    ACCESS_PLAIN,   /* one row for each thread, which is the form that CPUs vectorise */
    ACCESS_VECTOR,  /* 16 bytes at a time, from arrays that start where a binding can */
    ACCESS_SHIFTED, /* one row for each thread, from arrays that start anywhere in their bindings */
    ACCESS_POOLED   /* shifted, and inputs of one type share a binding, for a device with too few */
};

static inline bool has_shifts(enum access access) {
    return access == ACCESS_SHIFTED || access == ACCESS_POOLED;
}

enum { FORMULA_MAX_PARAMETERS = 1000, VECTOR_BYTES = 16 };

/* A value that is the same for every row, and reaches the kernel in its uniform. */
struct parameter {
    uint32_t node;
    uint32_t offset; /* in the uniform */
};

struct program_array {
    uint32_t input; /* the number of inputs stands for the output */
    weft_dtype dtype;
};

/* The uniform holds the row count as a u32, then for shifted access a u32 for each array, with the
 * elements that its binding has before it, then the parameters. */
struct program {
    const struct expression *expression;
    struct dag dag; /* nodes without a dtype are plain numbers, which the kernel never sees */
    uint32_t root;
    LIST(struct parameter) parameters; /* in the order of their nodes */
    LIST(struct program_array) arrays; /* the inputs, then the output, as they are bound */
    enum access access;
    LIST(weft_dtype) pools; /* for pooled access, what is bound in place of the inputs */
    /* The shape of a launch. Each is a power of two. */
    uint32_t lanes;   /* rows in one load */
    uint32_t vectors; /* loads from each array by one thread */
    uint32_t threads; /* in a workgroup */
    uint32_t rows_per_workgroup;
    uint32_t uniform_size;
};

/* Takes a type for each of the expression's inputs. Where vector access would make the kernel too
 * large, the program has shifted access instead. Fails through the arena. */
struct program *program_create(struct arena *arena, const struct expression *expression,
                               const struct input_type *types, enum access access);

/* Writes the parameters into the uniform. `values` has those of the nodes, scalars included. */
void program_pack_parameters(const struct program *program, const struct number *values,
                             char *uniform);

/* The kernel. Its bindings are the uniform and then the arrays, or the pools and the output. */
const char *program_to_wgsl(struct arena *arena, const struct program *program);

#endif
