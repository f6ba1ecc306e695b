/* The graph of uniformity analysis, for one function at a time. A node is a value or a point of
 * control flow, and is uniform if all that it has edges to are. */
#ifndef WEFT_WGSL_DEPENDENCE_H
#define WEFT_WGSL_DEPENDENCE_H

#include "compiler/wgsl/job.h"

/* 0 is no node. The function's inputs come first, from 1. */
typedef uint32_t wgsl_node;

/* Something that may differ between invocations. */
struct wgsl_origin {
    struct span span;
    const char *reason; /* follows a quote of the span */
};

/* The ends of the paths from a node. */
struct wgsl_dependence {
    const struct wgsl_origin *origin; /* one of them, or NULL */
    LIST(wgsl_node) inputs;
};

struct wgsl_assignment {
    uint32_t variable;
    wgsl_node node;
};

struct wgsl_vertex {
    uint32_t last_edge, stamp;
    const struct wgsl_origin *origin;
};

struct wgsl_edge {
    wgsl_node to;
    uint32_t previous;
};

/* Start one as {.job = job}. */
struct wgsl_graph {
    struct wgsl_job *job;
    struct span span; /* of the function */
    uint32_t input_count, stamp;
    LIST(struct wgsl_vertex) nodes;
    LIST(struct wgsl_edge) edges;
    LIST(wgsl_node) pending;
    struct wgsl_variable_state {
        wgsl_node content; /* what it holds at the point of the walk */
        uint32_t stamp, arrivals;
    } * variables;
    LIST(struct wgsl_assignment) history; /* each change of a content, with what it replaced */
};

void wgsl_graph_reset(struct wgsl_graph *g, struct span span, uint32_t inputs, uint32_t variables);

wgsl_node wgsl_new_node(struct wgsl_graph *g);
void wgsl_add_edge(struct wgsl_graph *g, wgsl_node from, wgsl_node to);

/* A node that depends on both, of which either may be none. It must not be given more edges. */
wgsl_node wgsl_both(struct wgsl_graph *g, wgsl_node a, wgsl_node b);
wgsl_node wgsl_varying(struct wgsl_graph *g, const struct wgsl_origin *origin);

/* Makes the next searches visit again what earlier ones have. */
static inline void wgsl_new_search(struct wgsl_graph *g) {
    g->stamp++;
}

/* Adds to `found` the inputs that `start` reaches, and gives an origin that it reaches, or NULL. */
const struct wgsl_origin *wgsl_search(struct wgsl_graph *g, wgsl_node start,
                                      struct wgsl_dependence *found);

void wgsl_assign(struct wgsl_graph *g, uint32_t variable, wgsl_node content);

/* Takes the variables back to when `history` had that length. */
void wgsl_rewind(struct wgsl_graph *g, uint32_t mark);

/* A point where paths meet. Start one as {.mark = g->history.count} where they part. It costs in
 * proportion to what the paths change, not to the number of variables. */
struct wgsl_join {
    uint32_t mark, arrivals;
    LIST(struct wgsl_assignment) changes;
};

void wgsl_arrive(struct wgsl_graph *g, struct wgsl_join *join);

/* Goes on from the join, where each variable depends on what every arrival left in it. */
void wgsl_depart(struct wgsl_graph *g, const struct wgsl_join *join);

#endif
