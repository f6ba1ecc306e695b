#include "compiler/wgsl/dependence.h"

void wgsl_graph_reset(struct wgsl_graph *g, struct span span, uint32_t inputs, uint32_t variables) {
    g->span = span;
    g->input_count = inputs;
    g->nodes.count = g->edges.count = g->history.count = 0;
    g->variables = ARENA_ARRAY(g->job->arena, struct wgsl_variable_state, variables);
    LIST_PUSH(g->job->arena, &g->edges, (struct wgsl_edge){0});
    while (g->nodes.count <= inputs)
        wgsl_new_node(g);
}

wgsl_node wgsl_new_node(struct wgsl_graph *g) {
    LIST_PUSH(g->job->arena, &g->nodes, (struct wgsl_vertex){0});
    return g->nodes.count - 1;
}

void wgsl_add_edge(struct wgsl_graph *g, wgsl_node from, wgsl_node to) {
    if (!to)
        return;
    LIST_PUSH(g->job->arena, &g->edges, (struct wgsl_edge){to, g->nodes.items[from].last_edge});
    g->nodes.items[from].last_edge = g->edges.count - 1;
}

wgsl_node wgsl_both(struct wgsl_graph *g, wgsl_node a, wgsl_node b) {
    if (!a || !b || a == b)
        return a ? a : b;
    wgsl_node node = wgsl_new_node(g);
    wgsl_add_edge(g, node, a);
    wgsl_add_edge(g, node, b);
    return node;
}

wgsl_node wgsl_varying(struct wgsl_graph *g, const struct wgsl_origin *origin) {
    wgsl_node node = wgsl_new_node(g);
    g->nodes.items[node].origin = origin;
    return node;
}

static void visit(struct wgsl_graph *g, wgsl_node node) {
    if (!node || g->nodes.items[node].stamp == g->stamp)
        return;
    wgsl_spend(g->job, g->span, 1);
    g->nodes.items[node].stamp = g->stamp;
    LIST_PUSH(g->job->arena, &g->pending, node);
}

const struct wgsl_origin *wgsl_search(struct wgsl_graph *g, wgsl_node start,
                                      struct wgsl_dependence *found) {
    const struct wgsl_origin *origin = NULL;
    for (visit(g, start); g->pending.count;) {
        wgsl_node node = g->pending.items[--g->pending.count];
        if (node <= g->input_count)
            LIST_PUSH(g->job->arena, &found->inputs, node);
        origin = origin ? origin : g->nodes.items[node].origin;
        for (uint32_t edge = g->nodes.items[node].last_edge; edge;
             edge = g->edges.items[edge].previous)
            visit(g, g->edges.items[edge].to);
    }
    return origin;
}

void wgsl_assign(struct wgsl_graph *g, uint32_t variable, wgsl_node content) {
    LIST_PUSH(g->job->arena, &g->history,
              (struct wgsl_assignment){variable, g->variables[variable].content});
    g->variables[variable].content = content;
}

void wgsl_rewind(struct wgsl_graph *g, uint32_t mark) {
    while (g->history.count > mark) {
        struct wgsl_assignment replaced = g->history.items[--g->history.count];
        g->variables[replaced.variable].content = replaced.node;
    }
}

void wgsl_arrive(struct wgsl_graph *g, struct wgsl_join *join) {
    wgsl_spend(g->job, g->span, g->history.count - join->mark);
    g->stamp++;
    join->arrivals++;
    for (uint32_t i = join->mark; i < g->history.count; i++) {
        uint32_t variable = g->history.items[i].variable;
        struct wgsl_variable_state *state = &g->variables[variable];
        if (state->stamp != g->stamp)
            LIST_PUSH(g->job->arena, &join->changes,
                      (struct wgsl_assignment){variable, state->content});
        state->stamp = g->stamp;
    }
}

void wgsl_depart(struct wgsl_graph *g, const struct wgsl_join *join) {
    wgsl_rewind(g, join->mark);
    g->stamp++;
    LIST_FOR (i, &join->changes) {
        struct wgsl_assignment change = join->changes.items[i];
        struct wgsl_variable_state *state = &g->variables[change.variable];
        if (state->stamp != g->stamp) {
            state->stamp = g->stamp;
            state->arrivals = 0;
            wgsl_assign(g, change.variable, wgsl_new_node(g));
        }
        state->arrivals++;
        wgsl_add_edge(g, state->content, change.node);
    }
    for (uint32_t i = join->mark; i < g->history.count; i++) {
        struct wgsl_assignment before = g->history.items[i];
        const struct wgsl_variable_state *state = &g->variables[before.variable];
        if (state->arrivals < join->arrivals)
            wgsl_add_edge(g, state->content, before.node);
    }
}
