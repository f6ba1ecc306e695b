/* The tiled kernel.
 *
 * Each operand keeps in workgroup memory the direction that it has in its buffer, so every access
 * is a whole run and nothing is transposed. The next tiles are on their way into registers while
 * these are multiplied, and two copies of the memory leave one barrier to a step. */
#include "graph/product/writer.h"

enum {
    WARP_WIDTH = 8, /* 32 neighbours own 4 by 8 runs, which is the least for them to read */
    BAND = 8        /* rows of tiles that are walked together, so that they share b in the cache */
};

/* The tile of a or b. A "line" is a row of a or a column of b. */
struct tile {
    uint32_t array;
    const char *name, *line_count;
    uint64_t total;  /* the problem's lines */
    uint32_t lines;  /* the tile's */
    uint32_t own;    /* one invocation's */
    uint32_t owners; /* invocations with different lines; their runs are dealt out in turn */
    uint32_t depth;  /* the tile's */
    bool along_k;    /* the direction of its runs */
    uint32_t width;  /* runs that are consecutive in the buffer */
    uint32_t height; /* how many such */
    uint32_t pitch;  /* in workgroup memory; odd along k, which keeps lines in different banks */
    uint32_t start;  /* there */
};

struct tiles {
    struct product_writer w;
    const struct tiling *t;
    struct tile sides[2];
    uint32_t threads, stage; /* the second is the runs of both tiles */
};

static struct tile tile_of(const struct problem *p, const struct tiling *t, uint32_t array) {
    struct tile s = array == PRODUCT_A
                        ? (struct tile){array, "a", "M", p->m, t->rows, t->thread_rows}
                        : (struct tile){array, "b", "N", p->n, t->columns, t->thread_columns};
    s.owners = s.lines / s.own;
    s.depth = t->depth;
    s.along_k = problem_runs_along_rows(p, array) == (array == PRODUCT_A);
    s.width = (s.along_k ? t->depth : s.lines) / RUN;
    s.height = s.along_k ? s.lines : t->depth;
    s.pitch = s.width | s.along_k;
    return s;
}

static void lay_out(struct tiles *x, const struct problem *p, const struct tiling *t) {
    x->t = t;
    x->threads = tiling_threads(t);
    for (uint32_t i = PRODUCT_A; i <= PRODUCT_B; i++) {
        x->sides[i] = tile_of(p, t, i);
        x->sides[i].start = x->stage;
        x->stage += x->sides[i].pitch * x->sides[i].height;
    }
}

static uint32_t memory_runs(const struct tiles *x, const struct problem *p) {
    const struct tiling *t = x->t;
    uint32_t of_slices = t->slices > 1 ? t->slices * t->rows * t->columns / RUN : 0;
    return MAX((p->k > t->depth ? 2 : 1) * x->stage, of_slices);
}

uint64_t tiling_bytes(const struct tiling *t, const struct problem *p) {
    struct tiles x = {0};
    lay_out(&x, p, t);
    return (uint64_t)memory_runs(&x, p) * RUN * weft_dtype_size(p->dtype);
}

static uint32_t fetch_count(const struct tiles *x, const struct tile *s) {
    return (uint32_t)divide_up((uint64_t)s->width * s->height, x->threads);
}

/* Whether an invocation has a run to move in its turn `index`. */
static const char *has_turn(struct tiles *x, const struct tile *s, uint32_t index) {
    uint32_t left = s->width * s->height - index * x->threads;
    return left < x->threads ? FORMAT(&x->w, "thread < %u", left) : "true";
}

static const char *in_range(struct tiles *x, const struct tile *s, const char *line,
                            const char *l) {
    struct product_writer *w = &x->w;
    return FORMAT(w, "(%s) & (%s)",
                  s->total % s->lines ? FORMAT(w, "%s < %s", line, s->line_count) : "true",
                  w->problem->k % s->depth ? FORMAT(w, "%s < K", l) : "true");
}

static const char *element(struct tiles *x, const struct tile *s, const char *line, const char *l) {
    return s->array == PRODUCT_A ? product_element(&x->w, s->array, line, l)
                                 : product_element(&x->w, s->array, l, line);
}

/* fn read_a(batch, across, run), which gives zero for what is out of range. */
static void write_read(struct tiles *x, const struct tile *s) {
    struct product_writer *w = &x->w;
    PUT(w, "fn read_%s(batch: u32, across: u32, run: u32) -> vec4<Sum> {\n", s->name);
    PUT(w, "    var values = vec4<Sum>();\n");
    for (unsigned lane = 0; lane < (w->in_runs[s->array] ? 1 : RUN); lane++) {
        const char *along = FORMAT(w, "4 * run + %u", lane);
        const char *index = w->in_runs[s->array] ? "run" : along;
        PUT(w, "    if %s {\n        let stored = %s;\n",
            s->along_k ? in_range(x, s, "across", along) : in_range(x, s, along, "across"),
            s->along_k ? element(x, s, "across", index) : element(x, s, index, "across"));
        for (unsigned i = 0; w->in_runs[s->array] && i < RUN; i++)
            PUT(w, "        values[%u] = %s;\n", i,
                product_load(w, s->array, FORMAT(w, "stored[%u]", i)));
        if (!w->in_runs[s->array])
            PUT(w, "        values[%u] = %s;\n", lane, product_load(w, s->array, "stored"));
        PUT(w, "    }\n");
    }
    PUT(w, "    return values;\n}\n");
}

/* Where in its tile the run lies that an invocation moves in its turn `index`. The invocation's
 * share is apart from the turn's, so that compilers see constant offsets. */
static void place_of_turn(struct tiles *x, const struct tile *s, uint32_t index,
                          const char **across, const char **run) {
    uint32_t first = index * x->threads;
    *across = FORMAT(&x->w, "(thread / %u + %u)", s->width, first / s->width);
    *run = FORMAT(&x->w, "(thread %% %u + %u)", s->width, first % s->width);
}

/* Along k, workgroup memory has the first line of every run, then the second of each, and so on. So
 * invocations own consecutive lines, and yet neighbours read neighbouring places. */
static void write_fetch(struct tiles *x, const struct tile *s, const char *step) {
    struct product_writer *w = &x->w;
    for (uint32_t i = 0; i < fetch_count(x, s); i++) {
        const char *across, *run;
        place_of_turn(x, s, i, &across, &run);
        PUT(w, "        if %s { next_%s%u = read_%s(batch, ", has_turn(x, s, i), s->name, i,
            s->name);
        if (s->along_k)
            PUT(w, "tile_%s * %u + %s %% %u * 4 + %s / %u, %s * %u + %s); }\n", s->name, s->lines,
                across, s->lines / RUN, across, s->lines / RUN, step, s->width, run);
        else
            PUT(w, "%s * %u + %s, tile_%s * %u + %s); }\n", step, s->depth, across, s->name,
                s->width, run);
    }
}

static void write_stash(struct tiles *x, const struct tile *s) {
    for (uint32_t i = 0; i < fetch_count(x, s); i++) {
        uint32_t first = i * x->threads;
        PUT(&x->w,
            "        if %s { tiles[stage + thread / %u * %u + thread %% %u + %u] = next_%s%u; }\n",
            has_turn(x, s, i), s->width, s->pitch, s->width,
            s->start + first / s->width * s->pitch + first % s->width, s->name, i);
    }
}

/* Reads what an invocation needs of one side for the depth `l` of its slice. */
static void write_operands(struct tiles *x, const struct tile *s, uint32_t l) {
    for (uint32_t i = 0; s->along_k && l % RUN == 0 && i < s->own; i++)
        PUT(&x->w, "        let %s%u_%u = tiles[from_%s + %u];\n", s->name, l / RUN, i, s->name,
            (i % RUN * (s->lines / RUN) + i / RUN * s->owners) * s->pitch + l / RUN);
    for (uint32_t i = 0; !s->along_k && i < s->own / RUN; i++)
        PUT(&x->w, "        let %s%u_%u = tiles[from_%s + %u];\n", s->name, l, i, s->name,
            l * s->pitch + i * s->owners);
}

static const char *operand(struct tiles *x, const struct tile *s, uint32_t line, uint32_t l) {
    return s->along_k ? FORMAT(&x->w, "%s%u_%u.%c", s->name, l / RUN, line, "xyzw"[l % RUN])
                      : FORMAT(&x->w, "%s%u_%u.%c", s->name, l, line / RUN, "xyzw"[line % RUN]);
}

static void write_multiply(struct tiles *x) {
    struct product_writer *w = &x->w;
    const struct tile *a = &x->sides[PRODUCT_A], *b = &x->sides[PRODUCT_B];
    uint32_t depth = x->t->depth / x->t->slices;
    for (const struct tile *s = a; s <= b; s++)
        PUT(w, "        let from_%s = stage + own_%s * %u + slice * %u + %u;\n", s->name, s->name,
            s->along_k ? s->pitch : 1, s->along_k ? depth / RUN : depth * s->pitch, s->start);
    for (uint32_t l = 0; l < depth; l++) {
        write_operands(x, a, l);
        write_operands(x, b, l);
        for (uint32_t row = 0; row < a->own; row++)
            for (uint32_t j = 0; j < b->own; j += RUN) {
                const char *sums = FORMAT(w, "sums%u_%u", row, j / RUN);
                const char *of_b =
                    FORMAT(w, "vec4(%s, %s, %s, %s)", operand(x, b, j, l), operand(x, b, j + 1, l),
                           operand(x, b, j + 2, l), operand(x, b, j + 3, l));
                PUT(w, "        %s = %s;\n", sums,
                    product_multiply_add(w, FORMAT(w, "vec4(%s)", operand(x, a, row, l)), of_b,
                                         sums));
            }
    }
}

static void write_places(struct tiles *x, uint32_t down, uint32_t across) {
    const struct tiling *t = x->t;
    uint32_t wide = t->columns / t->thread_columns, high = t->rows / t->thread_rows;
    uint32_t strip = MIN(wide, WARP_WIDTH), band = MIN(down, BAND);
    while (down % band)
        band--;
    PUT(&x->w,
        "@compute @workgroup_size(%u)\n"
        "fn main(@builtin(workgroup_id) group: vec3u, "
        "@builtin(local_invocation_index) thread: u32) {\n"
        "    let batch = group.x / %uu;\n    let tile = group.x %% %uu;\n"
        "    let tile_a = tile / %uu * %u + tile %% %u;\n    let tile_b = tile / %u %% %uu;\n",
        x->threads, down * across, down * across, band * across, band, band, band, across);
    PUT(&x->w,
        "    let slice = thread / %u;\n    let own_a = thread / %u %% %u;\n"
        "    let own_b = thread %% %u / %u * %u + thread %% %u;\n",
        wide * high, strip, high, wide * high, strip * high, strip, strip);
}

static void write_loop(struct tiles *x) {
    struct product_writer *w = &x->w;
    const struct tile *a = &x->sides[PRODUCT_A], *b = &x->sides[PRODUCT_B];
    for (uint32_t row = 0; row < a->own; row++)
        for (uint32_t run = 0; run < b->own / RUN; run++)
            PUT(w, "    var sums%u_%u = vec4<Sum>();\n", row, run);
    for (const struct tile *s = a; s <= b; s++)
        for (uint32_t i = 0; i < fetch_count(x, s); i++)
            PUT(w, "    var next_%s%u = vec4<Sum>();\n", s->name, i);
    PUT(w, "    let first = k_range(batch).x / %u;\n", a->depth);
    PUT(w, "    let last = (k_range(batch).y - 1) / %u;\n    var stage = 0u;\n    {\n", a->depth);
    write_fetch(x, a, "first");
    write_fetch(x, b, "first");
    PUT(w, "    }\n    for (var step = first; step <= last; step++) {\n");
    write_stash(x, a);
    write_stash(x, b);
    PUT(w, "        workgroupBarrier();\n        if step < last {\n");
    write_fetch(x, a, "(step + 1)");
    write_fetch(x, b, "(step + 1)");
    PUT(w, "        }\n");
    write_multiply(x);
    PUT(w, "        stage = %u - stage;\n    }\n", x->stage);
}

/* The slices' sums meet in workgroup memory, and are added in their order. */
static void write_join(struct tiles *x) {
    const struct tiling *t = x->t;
    uint32_t wide = t->columns / RUN, runs = t->rows * wide;
    PUT(&x->w,
        "    workgroupBarrier();\n    for (var at = thread; at < %u; at += %u) {\n"
        "        var sums = tiles[at];\n",
        runs, x->threads);
    for (uint32_t slice = 1; slice < t->slices; slice++)
        PUT(&x->w, "        sums += tiles[at + %u];\n", slice * runs);
    PUT(&x->w,
        "        finish_run(batch, tile_a * %u + at / %u, tile_b * %u + at %% %u, sums);\n    }\n",
        t->rows, wide, wide, wide);
}

/* Finishes an invocation's run number `index`, or leaves it for the join. */
static void write_result(struct tiles *x, const char *index, const char *sums) {
    struct product_writer *w = &x->w;
    const struct tile *a = &x->sides[PRODUCT_A], *b = &x->sides[PRODUCT_B];
    uint32_t across = b->own / RUN, wide = b->lines / RUN;
    const char *row = FORMAT(w, "(own_a + %s / %u * %u) * 4 + %s / %u %% 4", index, across * RUN,
                             a->owners, index, across);
    const char *run = FORMAT(w, "own_b + %s %% %u * %u", index, across, b->owners);
    if (x->t->slices > 1)
        PUT(w, "    tiles[(slice * %u + %s) * %u + %s] = %s;\n", a->lines, row, wide, run, sums);
    else
        PUT(w, "    finish_run(batch, tile_a * %u + %s, tile_b * %u + %s, %s);\n", a->lines, row,
            wide, run, sums);
}

/* An epilogue that calls a function such as erf is far too long to be written for each sum. */
static void write_results(struct tiles *x) {
    enum { MOST_UNROLLED = 4 };
    struct product_writer *w = &x->w;
    uint32_t across = x->t->thread_columns / RUN, count = x->t->thread_rows * across;
    if (x->t->slices == 1 && w->problem->epilogue && count > MOST_UNROLLED) {
        PUT(w, "    var totals = array(");
        for (uint32_t i = 0; i < count; i++)
            PUT(w, "sums%u_%u, ", i / across, i % across);
        PUT(w, ");\n    for (var i = 0u; i < %u; i++) {\n    ", count);
        write_result(x, "i", "totals[i]");
        PUT(w, "    }\n");
        return;
    }
    if (x->t->slices > 1)
        PUT(w, "    workgroupBarrier();\n");
    for (uint32_t i = 0; i < count; i++)
        write_result(x, FORMAT(w, "%uu", i), FORMAT(w, "sums%u_%u", i / across, i % across));
    if (x->t->slices > 1)
        write_join(x);
}

struct product_kernel write_tiles(struct arena *arena, const struct problem *p,
                                  const struct tiling *t) {
    struct tiles x = {0};
    lay_out(&x, p, t);
    product_writer_begin(&x.w, arena, p, true);
    uint32_t down = (uint32_t)divide_up(p->m, t->rows);
    uint32_t across = (uint32_t)divide_up(p->n, t->columns);
    PUT(&x.w, "var<workgroup> tiles: array<vec4<Sum>, %u>;\n", memory_runs(&x, p));
    write_read(&x, &x.sides[PRODUCT_A]);
    write_read(&x, &x.sides[PRODUCT_B]);
    write_places(&x, down, across);
    write_loop(&x);
    write_results(&x);
    PUT(&x.w, "}\n");
    return (struct product_kernel){text_string(&x.w.out),
                                   {(uint32_t)problem_batch_count(p) * down * across, 1, 1}};
}
