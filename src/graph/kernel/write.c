/* A group's kernel. It takes one pass over its row for each round of reductions, and one to store.
 * A short row stays in registers between the passes, and a long one is computed again. */
#include "formula/sweep/reducers.h"
#include "graph/kernel/source.h"
#include "graph/kernel/tiling.h"

#include <inttypes.h>
#include <string.h>

/* How many states a lane joins between two barriers. */
enum { GPU_RADIX = 8 };

struct writer {
    struct kernel_source source;
    const struct fused *fused;
    const struct dag *dag;
    struct tiling tiling;
    bool as_gpu;
    uint32_t *rounds;   /* for each node, those of reductions that it waits for */
    const char **names; /* for each turn of a batch, and each node */
    /* The turn that is being written. */
    uint64_t turn;
    const char *column;
    bool is_ragged; /* some lanes are past the row's end */
};

static struct writer start_writer(struct arena *arena, const struct fused *fused,
                                  struct tiling tiling) {
    const struct dag *dag = &fused->dag;
    struct writer w = {kernel_source_start(arena, tiling.rows), fused, dag, tiling};
    w.rounds = ARENA_ARRAY(arena, uint32_t, dag->nodes.count);
    w.names = ARENA_ARRAY(arena, const char *, (size_t)dag->nodes.count * MAX(tiling.batch, 1));
    LIST_FOR (id, &dag->nodes) {
        const struct node *node = dag_node(dag, id);
        for (unsigned i = 0; i < op_arity(node->op); i++)
            w.rounds[id] = MAX(w.rounds[id], w.rounds[node->operands[i]]);
        w.rounds[id] += op_is_reduction(node->op);
    }
    return w;
}

static const char *value_of(struct writer *w, uint32_t id) {
    struct kernel_source *s = &w->source;
    const struct node *node = dag_node(w->dag, id);
    uint64_t turn = node->varies ? w->turn : 0;
    const char **name = &w->names[turn * w->dag->nodes.count + id];
    if (*name)
        return *name;
    const char *operands[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < op_arity(node->op); i++)
        operands[i] = value_of(w, node->operands[i]);
    *name = turn ? arena_format(s->arena, "v%u_%" PRIu64, id, turn) : arena_format(s->arena, "v%u", id);
    const char *value = node->op != OP_INPUT
                            ? node_wgsl(&s->helpers, w->dag, node, operands)
                            : arena_format(s->arena, "load%u(row, %s)", (uint32_t)node->payload,
                                           node->varies ? w->column : "0u");
    if (node->op == OP_INPUT && node->varies && w->is_ragged) {
        add_line(s, "var %s: %s;", *name, node_wgsl_register_type(node->dtype));
        add_line(s, "if %s < %" PRIu64 "u { %s = %s; }", w->column, s->rows.width, *name, value);
    } else {
        add_line(s, "let %s = %s;", *name, value);
    }
    return *name;
}

static bool is_reduction_of(const struct writer *w, uint32_t id, uint32_t round) {
    return op_is_reduction(dag_node(w->dag, id)->op) && w->rounds[id] == round;
}

/* These go outside every loop, since later passes use them too. */
static void put_row_values(struct writer *w, uint32_t round) {
    LIST_FOR (id, &w->dag->nodes)
        if (!dag_node(w->dag, id)->varies && w->rounds[id] == round)
            value_of(w, id);
}

static void put_stores(struct writer *w, bool per_row) {
    LIST_FOR (i, &w->fused->stores) {
        const struct terminal *store = &w->fused->stores.items[i];
        if (store->per_row == per_row)
            add_line(&w->source, "store%u(row, %s, %s);", i, per_row ? "0u" : w->column,
                     value_of(w, store->node));
    }
}

/* What an element gives to a round's reductions, or with round 0, to the stores. */
static void compute_element(struct writer *w, uint32_t round) {
    LIST_FOR (id, &w->dag->nodes)
        if (is_reduction_of(w, id, round))
            value_of(w, reducer_for(w->dag, id).operand);
    for (uint32_t i = 0; !round && i < w->fused->stores.count; i++)
        if (!w->fused->stores.items[i].per_row)
            value_of(w, w->fused->stores.items[i].node);
}

static void deliver_element(struct writer *w, uint32_t round) {
    struct kernel_source *s = &w->source;
    if (w->is_ragged)
        add_line(s, "if %s < %" PRIu64 "u {", w->column, s->rows.width);
    LIST_FOR (id, &w->dag->nodes)
        if (is_reduction_of(w, id, round))
            add_line(s, "b%u = pair%u(b%u, take%u(%s, %s));", id, id, id, id,
                     value_of(w, reducer_for(w->dag, id).operand), w->column);
    if (!round)
        put_stores(w, false);
    if (w->is_ragged)
        add_line(s, "}");
}

/* A batch of turns from the column `first`. Its states are joined plainly, and only their sum is
 * added with care. The turns from `first_ragged` on may pass the row's end. */
static void put_batch(struct writer *w, uint32_t round, const char *first, uint32_t first_ragged) {
    struct kernel_source *s = &w->source;
    LIST_FOR (id, &w->dag->nodes)
        if (is_reduction_of(w, id, round))
            add_line(s, "var b%u = start%u();", id, id);
    /* All reads come first: a store may be in place, and so no driver moves a read past one. */
    for (int delivers = 0; delivers < 2; delivers++)
        for (w->turn = 0; w->turn < w->tiling.batch; w->turn++) {
            w->column = arena_format(s->arena, "%s + %" PRIu64 "u", first, w->turn * w->tiling.lanes);
            w->is_ragged = w->turn >= first_ragged;
            (delivers ? deliver_element : compute_element)(w, round);
        }
    LIST_FOR (id, &w->dag->nodes) {
        if (is_reduction_of(w, id, round) && tiling_holds_row(&w->tiling))
            add_line(s, "s%u = b%u;", id, id);
        else if (is_reduction_of(w, id, round))
            add_line(s, "s%u = add%u(s%u, b%u);", id, id, id, id);
    }
}

static void put_pass(struct writer *w, uint32_t round) {
    struct kernel_source *s = &w->source;
    const struct tiling *t = &w->tiling;
    bool overshoots = t->parts * t->turns * t->lanes > t->rows.width;
    uint32_t first_ragged = overshoots ? 0 : t->batch, count = w->dag->nodes.count;
    if (tiling_holds_row(t)) {
        put_batch(w, round, "first", t->parts == 1 ? t->batch - overshoots : first_ragged);
        return;
    }
    add_line(s, "for (var turn = 0u; turn < %" PRIu64 "u; turn += %uu) {", t->turns, t->batch);
    add_line(s, "let column = first + turn * %uu;", t->lanes);
    put_batch(w, round, "column", first_ragged);
    add_line(s, "}");
    for (uint32_t i = 0; i < count * t->batch; i++)
        if (dag_node(w->dag, i % count)->varies)
            w->names[i] = NULL;
}

/* The states of `count` lanes, `gap` apart from the one at `first`, joined as a tree. */
static const char *joined_states(struct writer *w, uint32_t id, uint32_t first, uint32_t count,
                                 uint32_t gap) {
    struct reducer reducer = reducer_for(w->dag, id);
    struct arena *arena = w->source.arena;
    if (count == 1)
        return arena_format(arena, "shared%u[mates + %uu]", id, first);
    bool ordered = reducer_counts_places(&reducer) || reducer.op == OP_PROD;
    return arena_format(arena, "%s%u(%s, %s)", ordered ? "join" : "pair", id,
                        joined_states(w, id, first, count / 2, gap),
                        joined_states(w, id, first + count / 2 * gap, count - count / 2, gap));
}

/* Leaves each lane with its whole row's states. At each level, every lane joins the same few in the
 * same order as its mates do, so all get the same bits. */
static void put_exchange(struct writer *w, uint32_t round) {
    struct kernel_source *s = &w->source;
    const struct tiling *t = &w->tiling;
    uint32_t apart = t->rows_inner ? t->stacked : 1;
    for (uint32_t done = 1, radix; done < t->lanes; done *= radix) {
        radix = MIN(w->as_gpu ? GPU_RADIX : t->lanes, t->lanes / done);
        if (done > 1)
            add_line(s, "workgroupBarrier();");
        LIST_FOR (id, &w->dag->nodes)
            if (is_reduction_of(w, id, round))
                add_line(s, "shared%u[home + lane * %uu] = s%u;", id, apart, id);
        add_line(s, "workgroupBarrier();");
        add_line(s, "{");
        if (done * radix == t->lanes)
            add_line(s, "let mates = home;");
        else
            add_line(s, "let mates = home + (lane & ~%uu) * %uu;", done * radix - 1, apart);
        LIST_FOR (id, &w->dag->nodes)
            if (is_reduction_of(w, id, round))
                add_line(s, "s%u = %s;", id, joined_states(w, id, 0, radix, done * apart));
        add_line(s, "}");
    }
}

static void start_states(struct writer *w, uint32_t round) {
    struct kernel_source *s = &w->source;
    LIST_FOR (id, &w->dag->nodes) {
        if (!is_reduction_of(w, id, round))
            continue;
        struct reducer reducer = reducer_for(w->dag, id);
        reducer_write(&s->top, &s->helpers, &reducer, id);
        if (w->tiling.lanes > 1)
            text_format(&s->top, "var<workgroup> shared%u: array<State%u, %u>;\n", id, id,
                        w->tiling.lanes * w->tiling.stacked);
        add_line(s, "var s%u = start%u();", id, id);
    }
}

static void put_results(struct writer *w, uint32_t round) {
    struct kernel_source *s = &w->source;
    LIST_FOR (id, &w->dag->nodes) {
        if (!is_reduction_of(w, id, round))
            continue;
        struct reducer reducer = reducer_for(w->dag, id);
        w->names[id] = arena_format(s->arena, "v%u", id);
        if (reducer_gives_words(&reducer))
            add_line(s, "let v%u = bitcast<%s>(result%u(s%u));", id,
                     weft_dtype_name(dag_node(w->dag, id)->dtype), id, id);
        else
            add_line(s, "let v%u = result%u(s%u);", id, id, id);
    }
}

static void put_accessors(struct writer *w) {
    struct kernel_source *s = &w->source;
    LIST_FOR (i, &w->fused->loads)
        add_load_function(s, &w->fused->loads.items[i], i);
    LIST_FOR (i, &w->fused->stores) {
        const struct terminal *store = &w->fused->stores.items[i];
        const struct tensor *t = store->tensor;
        add_line(s, "fn store%u(row: u32, column: u32, value: %s) {", i,
                 node_wgsl_register_type(t->dtype));
        add_store(s, t, place_in_rows(s, &t->view, store->per_row), "value");
        add_line(s, "}");
    }
}

static struct graph_kernel write_map(struct writer *w) {
    struct kernel_source *s = &w->source;
    const struct tiling *t = &w->tiling;
    uint32_t span = t->lanes * t->batch;
    put_accessors(w);
    add_line(s, "@compute @workgroup_size(%u)", t->lanes);
    add_line(s, "fn main(@builtin(global_invocation_id) id: vec3u) {");
    add_line(s, "let row = id.y;");
    if (t->batch == 1)
        add_line(s, "let first = id.x;");
    else
        add_line(s, "let first = id.x / %uu * %uu + id.x %% %uu;", t->lanes, span, t->lanes);
    if (s->rows.width % span)
        add_line(s, "if first >= %" PRIu64 "u { return; }", s->rows.width);
    put_batch(w, 0, "first", s->rows.width % span ? 1 : t->batch);
    add_line(s, "}");
    return kernel_source_finish(s, divide_up(s->rows.width, span), s->rows.count);
}

static void open_rows(struct writer *w) {
    struct kernel_source *s = &w->source;
    const struct tiling *t = &w->tiling;
    char across = t->rows_inner ? 'x' : 'y', along = t->rows_inner ? 'y' : 'x';
    put_accessors(w);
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

static struct graph_kernel close_rows(struct writer *w) {
    while (w->source.depth)
        add_line(&w->source, "}");
    return kernel_source_finish(&w->source, divide_up(w->tiling.rows.count, w->tiling.stacked),
                                w->tiling.parts);
}

static void put_round(struct writer *w, uint32_t round) {
    put_row_values(w, round - 1);
    start_states(w, round);
    put_pass(w, round);
    put_exchange(w, round);
}

static struct graph_kernel write_rows(struct writer *w) {
    uint32_t rounds = 0, element_stores = 0;
    LIST_FOR (id, &w->dag->nodes)
        rounds = MAX(rounds, w->rounds[id]);
    LIST_FOR (i, &w->fused->stores)
        element_stores += !w->fused->stores.items[i].per_row;
    open_rows(w);
    for (uint32_t round = 1; round <= rounds; round++) {
        put_round(w, round);
        put_results(w, round);
    }
    put_row_values(w, rounds);
    if (element_stores)
        put_pass(w, 0);
    if (element_stores < w->fused->stores.count) {
        add_line(&w->source, "if lane == 0u {");
        put_stores(w, true);
    }
    return close_rows(w);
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
static struct graph_kernel write_parts(struct writer *w) {
    struct kernel_source *s = &w->source;
    uint32_t id = long_reduction(w->fused), words = state_words(w->fused);
    open_rows(w);
    put_round(w, 1);
    if (w->fused->stores.count > 1)
        put_pass(w, 0);
    add_line(s, "if lane == 0u {");
    add_line(s, "let words = save%u(s%u);", id, id);
    for (uint32_t i = 0; i < words; i++)
        add_line(s, "%s[(row * %" PRIu64 "u + part) * %uu + %uu] = words[%u];",
                 bind_tensor(s, NULL, true), w->tiling.parts, words, i, i);
    return close_rows(w);
}

static struct graph_kernel write_join(struct arena *arena, const struct writer *parts) {
    enum { PARTS_FOR_A_LANE = 8 };
    struct tiling tiling = {parts->tiling.rows, 1, .lanes = 1, .stacked = 1};
    while (tiling.lanes < parts->tiling.lanes && tiling.lanes * PARTS_FOR_A_LANE < parts->tiling.parts)
        tiling.lanes *= 2;
    struct writer w = start_writer(arena, parts->fused, tiling);
    struct kernel_source *s = &w.source;
    uint32_t id = long_reduction(w.fused), words = state_words(w.fused);
    w.as_gpu = parts->as_gpu;
    open_rows(&w);
    start_states(&w, 1);
    add_line(s, "for (var at = lane; at < %" PRIu64 "u; at += %uu) {", parts->tiling.parts, tiling.lanes);
    add_line(s, "var words: array<u32, %u>;", words);
    for (uint32_t i = 0; i < words; i++)
        add_line(s, "words[%u] = %s[(row * %" PRIu64 "u + at) * %uu + %uu];", i,
                 bind_tensor(s, NULL, false), parts->tiling.parts, words, i);
    add_line(s, "s%u = join%u(s%u, restore%u(words));", id, id, id, id);
    add_line(s, "}");
    put_exchange(&w, 1);
    put_results(&w, 1);
    add_line(s, "if lane == 0u {");
    put_stores(&w, true);
    return close_rows(&w);
}

uint32_t write_fused(struct arena *arena, const struct kernel_target *target,
                     const struct fused *fused, struct graph_kernel *out_kernels) {
    struct writer w = start_writer(arena, fused, tiling_for(target, fused));
    w.as_gpu = target->as_gpu;
    if (w.tiling.parts == 1) {
        out_kernels[0] = fused->group->has_rows ? write_rows(&w) : write_map(&w);
        return 1;
    }
    out_kernels[0] = write_parts(&w);
    out_kernels[1] = write_join(arena, &w);
    return 2;
}

uint64_t fused_scratch_size(const struct kernel_target *target, const struct fused *fused) {
    struct tiling tiling = tiling_for(target, fused);
    return tiling.parts == 1
               ? 0
               : tiling.rows.count * tiling.parts * state_words(fused) * sizeof(uint32_t);
}

const char *write_epilogue(struct arena *arena, const struct fused *fused, uint32_t sum) {
    struct writer w = start_writer(arena, fused, (struct tiling){0});
    const struct terminal *loads = fused->loads.items, *store = &fused->stores.items[0];
    struct text operands = {arena};
    LIST_FOR (i, &fused->loads) {
        w.names[loads[i].node] = arena_format(arena, "v%u", loads[i].node);
        if (i != sum)
            text_format(&operands, ", v%u: %s", loads[i].node,
                        node_wgsl_register_type(loads[i].tensor->dtype));
    }
    add_line(&w.source, "fn epilogue(v%u: %s%s) -> %s {", loads[sum].node,
             node_wgsl_register_type(loads[sum].tensor->dtype), text_string(&operands),
             node_wgsl_register_type(store->tensor->dtype));
    add_line(&w.source, "return %s;", value_of(&w, store->node));
    add_line(&w.source, "}");
    return arena_format(arena, "%s\n%s", text_string(&w.source.helpers.text),
                        text_string(&w.source.code));
}
