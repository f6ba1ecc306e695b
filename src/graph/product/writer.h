/* What both forms of kernel have: bindings, the places of elements, and the epilogue. */
#ifndef WEFT_GRAPH_PRODUCT_WRITER_H
#define WEFT_GRAPH_PRODUCT_WRITER_H

#include "base/text.h"
#include "graph/product/kernels.h"

struct product_writer {
    struct arena *arena;
    struct text out;
    const struct problem *problem;
    const char *sum_type;
    /* Bound as vectors of RUN elements, which lie along its rows if problem_runs_along_rows(). */
    bool in_runs[PRODUCT_MOST_ARRAYS];
};

#define PUT(w, ...) text_format(&(w)->out, __VA_ARGS__)
#define FORMAT(w, ...) arena_format((w)->arena, __VA_ARGS__)

/* Declares the bindings, the constants M, N and K, the type Sum, and
 *
 *   fn start_of_a(batch: u32) -> u32     and so on, for product_element()
 *   fn k_range(batch: u32) -> vec2u      the part of k to sum
 *   fn finish(batch: u32, row: u32, column: u32, sum: Sum)
 *
 * which applies the epilogue and stores an element that is in range. `with_runs` binds vectors
 * where it can, and has finish_run(batch, row, run, sums: vec4<Sum>) in place of finish(). */
void product_writer_begin(struct product_writer *w, struct arena *arena,
                          const struct problem *problem, bool with_runs);

/* The storage of an element of `batch`, or of a run, which is then numbered in runs on its axis. */
const char *product_element(struct product_writer *w, uint32_t array, const char *row,
                            const char *column);

/* A stored scalar as a value in a register. */
const char *product_load(struct product_writer *w, uint32_t array, const char *stored);

/* `sum` plus the product of `a` and `b`. */
const char *product_multiply_add(struct product_writer *w, const char *a, const char *b,
                                 const char *sum);

#endif
