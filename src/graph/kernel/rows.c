/* Groups with reductions. A kernel takes one pass over its row for each round of them, and one to
 * store. A short row stays in registers between the passes, and a long one is computed again. */
#include "graph/kernel/composer.h"

#include <inttypes.h>

/* How many states a lane joins between two barriers. */
enum { GPU_RADIX = 8 };

/* The states of `count` lanes, `gap` apart from the one at `first`, joined as a tree. */
static const char *joined_states(struct composer *c, uint32_t id, uint32_t first, uint32_t count,
                                 uint32_t gap) {
    struct reducer reducer = reducer_for(c->dag, id);
    struct arena *arena = c->source.arena;
    if (count == 1)
        return arena_format(arena, "shared%u[mates + %uu]", id, first);
    bool ordered = reducer_counts_places(&reducer) || reducer.op == OP_PROD;
    return arena_format(arena, "%s%u(%s, %s)", ordered ? "join" : "pair", id,
                        joined_states(c, id, first, count / 2, gap),
                        joined_states(c, id, first + count / 2 * gap, count - count / 2, gap));
}

/* Leaves each lane with its whole row's states. At each level, every lane joins the same few in the
 * same order as its mates do, so all get the same bits. */
static void put_exchange(struct composer *c, uint32_t round) {
    struct kernel_source *s = &c->source;
    const struct tiling *t = &c->tiling;
    uint32_t apart = t->rows_inner ? t->stacked : 1;
    for (uint32_t done = 1, radix; done < t->lanes; done *= radix) {
        radix = MIN(c->as_gpu ? GPU_RADIX : t->lanes, t->lanes / done);
        if (done > 1)
            add_line(s, "workgroupBarrier();");
        LIST_FOR (id, &c->dag->nodes)
            if (is_reduction_of(c, id, round))
                add_line(s, "shared%u[home + lane * %uu] = s%u;", id, apart, id);
        add_line(s, "workgroupBarrier();");
        add_line(s, "{");
        if (done * radix == t->lanes)
            add_line(s, "let mates = home;");
        else
            add_line(s, "let mates = home + (lane & ~%uu) * %uu;", done * radix - 1, apart);
        LIST_FOR (id, &c->dag->nodes)
            if (is_reduction_of(c, id, round))
                add_line(s, "s%u = %s;", id, joined_states(c, id, 0, radix, done * apart));
        add_line(s, "}");
    }
}

static void start_states(struct composer *c, uint32_t round) {
    struct kernel_source *s = &c->source;
    LIST_FOR (id, &c->dag->nodes) {
        if (!is_reduction_of(c, id, round))
            continue;
        struct reducer reducer = reducer_for(c->dag, id);
        reducer_write(&s->top, &s->helpers, &reducer, id);
        if (c->tiling.lanes > 1)
            text_format(&s->top, "var<workgroup> shared%u: array<State%u, %u>;\n", id, id,
                        c->tiling.lanes * c->tiling.stacked);
        add_line(s, "var s%u = start%u();", id, id);
    }
}

static void put_results(struct composer *c, uint32_t round) {
    struct kernel_source *s = &c->source;
    LIST_FOR (id, &c->dag->nodes) {
        if (!is_reduction_of(c, id, round))
            continue;
        struct reducer reducer = reducer_for(c->dag, id);
        c->names[id] = arena_format(s->arena, "v%u", id);
        if (reducer_gives_words(&reducer))
            add_line(s, "let v%u = bitcast<%s>(result%u(s%u));", id,
                     weft_dtype_name(dag_node(c->dag, id)->dtype), id, id);
        else
            add_line(s, "let v%u = result%u(s%u);", id, id, id);
    }
}

static void open_rows(struct composer *c) {
    struct kernel_source *s = &c->source;
    const struct tiling *t = &c->tiling;
    char across = t->rows_inner ? 'x' : 'y', along = t->rows_inner ? 'y' : 'x';
    compose_accessors(c);
    add_line(s, "@compute @workgroup_size(%u, %u)", t->rows_inner ? t->stacked : t->lanes,
             t->rows_inner ? t->lanes : t->stacked);
    if (t->lanes == 1) {
        add_line(s, "fn main(@builtin(global_invocation_id) id: vec3u) {");
        add_line(s, "let row = id.x;");
        add_line(s, "let part = id.y;");
        add_line(s, "let lane = 0u;");
        add_line(s, "if row >= %" PRIu64 "u { return; }", t->rows.count);
    } else {
        add_line(s, "fn main(@builtin(workgroup_id) group: vec3u, "
                    "@builtin(local_invocation_id) local: vec3u) {");
        add_line(s, "let row = group.x * %uu + local.%c;", t->stacked, across);
        add_line(s, "let part = group.y;");
        add_line(s, "let lane = local.%c;", along);
        add_line(s, "let home = local.%c * %uu;", across, t->rows_inner ? 1 : t->lanes);
    }
    if (t->parts > 1)
        add_line(s, "let first = part * %" PRIu64 "u + lane;", t->turns * t->lanes);
    else
        add_line(s, "let first = lane;");
}

static struct graph_kernel close_rows(struct composer *c) {
    while (c->source.depth)
        add_line(&c->source, "}");
    return kernel_source_finish(&c->source, divide_up(c->tiling.rows.count, c->tiling.stacked),
                                c->tiling.parts);
}

static void put_round(struct composer *c, uint32_t round) {
    compose_row_values(c, round - 1);
    start_states(c, round);
    compose_pass(c, round);
    put_exchange(c, round);
}

static struct graph_kernel write_rows(struct composer *c) {
    uint32_t rounds = 0, element_stores = 0;
    LIST_FOR (id, &c->dag->nodes)
        rounds = MAX(rounds, c->rounds[id]);
    LIST_FOR (i, &c->fused->stores)
        element_stores += !c->fused->stores.items[i].per_row;
    open_rows(c);
    for (uint32_t round = 1; round <= rounds; round++) {
        put_round(c, round);
        put_results(c, round);
    }
    compose_row_values(c, rounds);
    if (element_stores)
        compose_pass(c, 0);
    if (element_stores < c->fused->stores.count) {
        add_line(&c->source, "if lane == 0u {");
        compose_stores(c, true);
    }
    return close_rows(c);
}

/* Long rows have one reduction, which is the last node. */
static uint32_t long_reduction(const struct fused *fused) {
    return fused->dag.nodes.count - 1;
}

static uint32_t state_words(const struct fused *fused) {
    struct reducer reducer = reducer_for(&fused->dag, long_reduction(fused));
    return reducer_words(&reducer);
}

/* Leaves a state for each part of each row in the scratch. */
static struct graph_kernel write_parts(struct composer *c) {
    struct kernel_source *s = &c->source;
    uint32_t id = long_reduction(c->fused), words = state_words(c->fused);
    open_rows(c);
    put_round(c, 1);
    if (c->fused->stores.count > 1)
        compose_pass(c, 0);
    add_line(s, "if lane == 0u {");
    add_line(s, "let words = save%u(s%u);", id, id);
    for (uint32_t i = 0; i < words; i++)
        add_line(s, "%s[(row * %" PRIu64 "u + part) * %uu + %uu] = words[%u];",
                 bind_tensor(s, NULL, true), c->tiling.parts, words, i, i);
    return close_rows(c);
}

static struct graph_kernel write_join(struct arena *arena, const struct composer *parts) {
    enum { PARTS_FOR_A_LANE = 8 };
    struct tiling tiling = {parts->tiling.rows, 1, .lanes = 1, .stacked = 1};
    while (tiling.lanes < parts->tiling.lanes &&
           tiling.lanes * PARTS_FOR_A_LANE < parts->tiling.parts)
        tiling.lanes *= 2;
    struct composer c = composer_start(arena, parts->fused, tiling);
    struct kernel_source *s = &c.source;
    uint32_t id = long_reduction(c.fused), words = state_words(c.fused);
    c.as_gpu = parts->as_gpu;
    open_rows(&c);
    start_states(&c, 1);
    add_line(s, "for (var at = lane; at < %" PRIu64 "u; at += %uu) {", parts->tiling.parts,
             tiling.lanes);
    add_line(s, "var words: array<u32, %u>;", words);
    for (uint32_t i = 0; i < words; i++)
        add_line(s, "words[%u] = %s[(row * %" PRIu64 "u + at) * %uu + %uu];", i,
                 bind_tensor(s, NULL, false), parts->tiling.parts, words, i);
    add_line(s, "s%u = join%u(s%u, restore%u(words));", id, id, id, id);
    add_line(s, "}");
    put_exchange(&c, 1);
    put_results(&c, 1);
    add_line(s, "if lane == 0u {");
    compose_stores(&c, true);
    return close_rows(&c);
}

uint64_t fused_scratch_size(const struct kernel_target *target, const struct fused *fused) {
    struct tiling tiling = tiling_for(target, fused);
    return tiling.parts == 1
               ? 0
               : tiling.rows.count * tiling.parts * state_words(fused) * sizeof(uint32_t);
}

uint32_t write_row_kernels(struct arena *arena, const struct kernel_target *target,
                           const struct fused *fused, struct graph_kernel *out_kernels) {
    struct composer c = composer_start(arena, fused, tiling_for(target, fused));
    c.as_gpu = target->as_gpu;
    if (c.tiling.parts == 1) {
        out_kernels[0] = write_rows(&c);
        return 1;
    }
    out_kernels[0] = write_parts(&c);
    out_kernels[1] = write_join(arena, &c);
    return 2;
}
