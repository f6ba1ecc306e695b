/* The kernel whose invocations read a and b themselves. */
#include "graph/product/writer.h"

/* A piece is the rows and columns that `width` invocations cover together. Pieces go down a band of
 * rows and then across, so that the band of a and a strip of b stay in the cache. */
struct pieces {
    uint32_t band, bands, across, count;
};

static struct pieces pieces_of(const struct problem *p, const struct strips *s) {
    enum { LARGEST_BAND = 24 };
    uint64_t down = divide_up(p->m, s->rows), bands = divide_up(down, LARGEST_BAND);
    struct pieces pieces = {(uint32_t)divide_up(down, bands), (uint32_t)bands,
                            (uint32_t)divide_up(p->n, (uint64_t)s->width * s->columns)};
    pieces.count = pieces.band * pieces.bands * pieces.across * (uint32_t)problem_batch_count(p);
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
    if (teams == 1)
        PUT(w, "    let slice = thread;\n    let team = 0u;\n    const NEXT = 1u;\n");
    else if (problem_runs_along_rows(w->problem, PRODUCT_B))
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
    uint32_t in_band = pieces.band * pieces.across;
    PUT(w,
        "    let row = (piece / %uu %% %uu * %u + piece %% %u) * %u;\n"
        "    let first_column = piece / %u %% %uu * %uu;\n    let column = first_column + lane;\n"
        "    let batch = piece / %uu;\n    let is_live = (piece < %uu) & (row < M);\n",
        in_band, pieces.bands, pieces.band, pieces.band, s->rows, pieces.band, pieces.across,
        s->width * s->columns, in_band * pieces.bands, pieces.count);
    for (uint32_t i = 0; i < s->rows; i++)
        for (uint32_t j = 0; j < s->columns; j++)
            PUT(w, "    var sum%u_%u = Sum();\n", i, j);
}

/* A piece is as wide as a panel. */
static const char *element_of_b(struct product_writer *w, const char *column) {
    uint32_t panel = w->problem->panel;
    return panel ? FORMAT(w, "b[start_of_b(batch) + first_column * (K - 1) + l * %uu + %s]", panel,
                          column)
                 : product_element(w, PRODUCT_B, "l", column);
}

/* A row past the end repeats the last. A column is left out instead, since a CPU could not load the
 * repeated ones as a vector. */
static void write_term(struct product_writer *w, const struct strips *s) {
    const struct problem *p = w->problem;
    bool ragged = p->n % ((uint64_t)s->width * s->columns);
    for (uint32_t j = 0; j < s->columns; j++) {
        const char *column = FORMAT(w, "column + %uu", j * s->width);
        PUT(w, "        var b%u = Sum();\n        if %s { b%u = %s; }\n", j,
            ragged ? FORMAT(w, "%s < N", column) : "true", j,
            product_load(w, PRODUCT_B, element_of_b(w, column)));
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
}

/* The slices take whole rounds together and the rest apart, so that a CPU's lanes stay in step. */
static void write_loop(struct product_writer *w, const struct strips *s) {
    PUT(w,
        "    if is_live {\n      let range = k_range(batch);\n"
        "      let rest = range.y - (range.y - range.x) %% %u;\n"
        "      for (var round = range.x; round < rest; round += %u) {\n"
        "        let l = round + slice;\n",
        s->slices, s->slices);
    write_term(w, s);
    if ((w->problem->k | w->problem->part) % s->slices) {
        PUT(w, "      }\n      let l = rest + slice;\n      if l < range.y {\n");
        write_term(w, s);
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

/* Through an array, so that the epilogue is written once. Its registers then do not compete with
 * the sums either, which GCC would keep on the stack all through the loop. */
static void write_results(struct product_writer *w, const struct strips *s) {
    PUT(w, "    if is_live & (slice == 0) {\n        var totals = array(");
    for (uint32_t i = 0; i < s->rows * s->columns; i++)
        PUT(w, "sum%u_%u, ", i / s->columns, i % s->columns);
    PUT(w,
        ");\n        for (var i = 0u; i < %u; i++) {\n"
        "            finish(batch, row + i / %u, column + i %% %u * %uu, totals[i]);\n"
        "        }\n    }\n}\n",
        s->rows * s->columns, s->columns, s->columns, s->width);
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
    write_results(&w, s);
    uint64_t groups = divide_up((uint64_t)pieces.count * s->width, s->threads / s->slices);
    return (struct product_kernel){text_string(&w.out),
                                   s->in_lanes ? (weft_grid){s->width / s->threads, pieces.count, 1}
                                               : (weft_grid){(uint32_t)groups, 1, 1}};
}
