/* The kernel whose invocations read a and b themselves. */
#include "graph/product/writer.h"

#include <inttypes.h>

/* A piece is the rows and columns that `width` invocations cover together. */
struct pieces {
    uint64_t down, across, count;
};

static struct pieces pieces_of(const struct problem *p, const struct strips *s) {
    struct pieces pieces = {divide_up(p->m, s->rows),
                            divide_up(p->n, (uint64_t)s->width * s->columns)};
    pieces.count = pieces.down * pieces.across * problem_batch_count(p);
    return pieces;
}

/* Neighbouring invocations read neighbouring elements of b, whichever way those lie. */
static void write_ids(struct product_writer *w, const struct strips *s) {
    uint32_t teams = s->threads / s->slices;
    PUT(w, "@compute @workgroup_size(%u)\n", s->threads);
    if (s->in_lanes) {
        PUT(w, "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
               "    let slice = 0u;\n    let piece = id.y;\n    let lane = id.x;\n");
        return;
    }
    PUT(w, "fn main(@builtin(workgroup_id) group: vec3u, "
           "@builtin(local_invocation_index) thread: u32) {\n");
    if (problem_runs_along_rows(w->problem, PRODUCT_B))
        PUT(w,
            "    let slice = thread / %u;\n    let team = thread %% %u;\n    const NEXT = %uu;\n",
            teams, teams, teams);
    else
        PUT(w, "    let slice = thread %% %u;\n    let team = thread / %u;\n    const NEXT = 1u;\n",
            s->slices, s->slices);
    PUT(w,
        "    let id = group.x * %u + team;\n"
        "    let piece = id / %uu;\n    let lane = id %% %uu;\n",
        teams, s->width, s->width);
}

static void write_places(struct product_writer *w, const struct strips *s, struct pieces pieces) {
    PUT(w,
        "    let row = piece %% %" PRIu64 "u * %u;\n"
        "    let column = piece / %" PRIu64 "u %% %" PRIu64 "u * %uu + lane;\n"
        "    let batch = piece / %" PRIu64 "u;\n    let is_live = %s;\n",
        pieces.down, s->rows, pieces.down, pieces.across, s->width * s->columns,
        pieces.down * pieces.across,
        s->in_lanes ? "true" : FORMAT(w, "piece < %" PRIu64 "u", pieces.count));
    for (uint32_t i = 0; i < s->rows; i++)
        for (uint32_t j = 0; j < s->columns; j++)
            PUT(w, "    var sum%u_%u = Sum();\n", i, j);
}

/* A row past the end repeats the last. A column is left out instead, since a CPU could not load the
 * repeated ones as a vector. */
static void write_loop(struct product_writer *w, const struct strips *s) {
    const struct problem *p = w->problem;
    bool ragged = p->n % ((uint64_t)s->width * s->columns);
    PUT(w,
        "    if is_live {\n      let range = k_range(batch);\n"
        "      for (var l = range.x + slice; l < range.y; l += %u) {\n",
        s->slices);
    for (uint32_t j = 0; j < s->columns; j++) {
        const char *column = FORMAT(w, "column + %uu", j * s->width);
        PUT(w, "        var b%u = Sum();\n        if %s { b%u = %s; }\n", j,
            ragged ? FORMAT(w, "%s < N", column) : "true", j,
            product_load(w, PRODUCT_B, product_element(w, PRODUCT_B, "l", column)));
    }
    for (uint32_t i = 0; i < s->rows; i++) {
        const char *row = FORMAT(w, p->m % s->rows ? "min(row + %u, M - 1)" : "row + %u", i);
        PUT(w, "        let a%u = %s;\n", i,
            p->without_a ? "Sum(1)"
                         : product_load(w, PRODUCT_A, product_element(w, PRODUCT_A, row, "l")));
        for (uint32_t j = 0; j < s->columns; j++) {
            const char *sum = FORMAT(w, "sum%u_%u", i, j);
            PUT(w, "        %s = %s;\n", sum,
                product_multiply_add(w, FORMAT(w, "a%u", i), FORMAT(w, "b%u", j), sum));
        }
    }
    PUT(w, "      }\n    }\n");
}

/* Adds the slices' sums in a tree, which leaves the totals with slice 0. */
static void write_join(struct product_writer *w, const struct strips *s) {
    PUT(w, "    for (var half = %uu; half > 0; half /= 2) {\n", s->slices / 2);
    PUT(w, "        if (slice >= half) & (slice < 2 * half) {\n");
    for (uint32_t i = 0; i < s->rows * s->columns; i++)
        PUT(w, "            sums[thread + %u] = sum%u_%u;\n", i * s->threads, i / s->columns,
            i % s->columns);
    PUT(w, "        }\n        workgroupBarrier();\n        if slice < half {\n");
    for (uint32_t i = 0; i < s->rows * s->columns; i++)
        PUT(w, "            sum%u_%u += sums[thread + half * NEXT + %u];\n", i / s->columns,
            i % s->columns, i * s->threads);
    PUT(w, "        }\n    }\n");
}

struct product_kernel write_strips(struct arena *arena, const struct problem *p,
                                   const struct strips *s) {
    struct product_writer w;
    struct pieces pieces = pieces_of(p, s);
    product_writer_begin(&w, arena, p, false);
    if (s->slices > 1)
        PUT(&w, "var<workgroup> sums: array<Sum, %u>;\n", s->threads * s->rows * s->columns);
    write_ids(&w, s);
    write_places(&w, s, pieces);
    if (p->k)
        write_loop(&w, s);
    if (s->slices > 1)
        write_join(&w, s);
    PUT(&w, "    if is_live & (slice == 0) {\n");
    for (uint32_t i = 0; i < s->rows; i++)
        for (uint32_t j = 0; j < s->columns; j++)
            PUT(&w, "        finish(batch, row + %u, column + %uu, sum%u_%u);\n", i, j * s->width,
                i, j);
    PUT(&w, "    }\n}\n");
    uint64_t groups = divide_up(pieces.count * s->width, s->threads / s->slices);
    return (struct product_kernel){
        text_string(&w.out), s->in_lanes
                                 ? (weft_grid){s->width / s->threads, (uint32_t)pieces.count, 1}
                                 : (weft_grid){(uint32_t)groups, 1, 1}};
}
