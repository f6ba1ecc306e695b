/* On each face of a cell, every run of inside corners is cut off by a segment. That depends on the
 * face alone, so the two cells that share it agree, also where it is ambiguous. The segments join
 * into loops, and each loop is filled with triangles. */
#include "science/isosurface/cases.h"

#include "base/thread.h"

enum { EDGE_CODES = 24, NO_EDGE = 0xff, MAX_LOOP = 12, FORBIDDEN = 1000 };

static unsigned edge_between(unsigned corner, unsigned other) {
    return (corner & other) | (unsigned)__builtin_ctz(corner ^ other) << 3;
}

/* Sets next[] of each edge at which a segment starts to the edge at which it ends. */
static void cut_face(unsigned inside, unsigned axis, unsigned side, uint8_t *next) {
    unsigned base = side << axis;
    unsigned u = 1u << (axis + 2 - side) % 3, v = 1u << (axis + 1 + side) % 3;
    const unsigned ring[4] = {base, base | u, base | u | v, base | v}; /* anticlockwise */
    for (unsigned before = 0; before < 4; before++) {
        unsigned first = (before + 1) % 4, last = first;
        if (inside >> ring[before] & 1 || !(inside >> ring[first] & 1))
            continue;
        while (inside >> ring[(last + 1) % 4] & 1)
            last = (last + 1) % 4;
        next[edge_between(ring[before], ring[first])] =
            (uint8_t)edge_between(ring[last], ring[(last + 1) % 4]);
    }
}

/* A coordinate of an edge's middle, in halves. */
static int middle(unsigned edge, unsigned axis) {
    return edge >> 3 == axis ? 1 : 2 * (int)(edge >> axis & 1);
}

/* Its squared length. One that lies in a face is forbidden: the next cell could use it as well, and
 * four triangles would then meet there. */
static int diagonal_cost(unsigned from, unsigned to) {
    int cost = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        int a = middle(from, axis), b = middle(to, axis);
        cost += a == b && a != 1 ? FORBIDDEN : (a - b) * (a - b);
    }
    return cost;
}

struct loop {
    unsigned edges[MAX_LOOP], length;
    unsigned apex[MAX_LOOP][MAX_LOOP]; /* of the triangle on the chord between two places */
};

static void choose_diagonals(struct loop *loop) {
    int costs[MAX_LOOP][MAX_LOOP] = {{0}};
    for (unsigned span = 2; span < loop->length; span++) {
        for (unsigned from = 0, to = span; to < loop->length; from++, to++) {
            unsigned best = from + 1;
            for (unsigned apex = best + 1; apex < to; apex++)
                if (costs[from][apex] + costs[apex][to] < costs[from][best] + costs[best][to])
                    best = apex;
            loop->apex[from][to] = best;
            costs[from][to] = costs[from][best] + costs[best][to] +
                              diagonal_cost(loop->edges[from], loop->edges[to]);
        }
    }
}

static void add_triangles(struct cell_case *cell, const struct loop *loop, unsigned from,
                          unsigned to) {
    if (to < from + 2)
        return;
    unsigned apex = loop->apex[from][to];
    cell->triangles[cell->count++] =
        loop->edges[from] | loop->edges[apex] << EDGE_BITS | loop->edges[to] << 2 * EDGE_BITS;
    add_triangles(cell, loop, from, apex);
    add_triangles(cell, loop, apex, to);
}

static struct cell_case make_case(unsigned inside) {
    uint8_t next[EDGE_CODES];
    for (unsigned edge = 0; edge < EDGE_CODES; edge++)
        next[edge] = NO_EDGE;
    for (unsigned face = 0; face < 6; face++)
        cut_face(inside, face / 2, face % 2, next);
    struct cell_case cell = {0};
    for (unsigned start = 0; start < EDGE_CODES; start++) {
        struct loop loop = {0};
        for (unsigned edge = start; next[edge] != NO_EDGE;) {
            loop.edges[loop.length++] = edge;
            unsigned following = next[edge];
            next[edge] = NO_EDGE;
            edge = following;
        }
        if (loop.length) {
            choose_diagonals(&loop);
            add_triangles(&cell, &loop, 0, loop.length - 1);
        }
    }
    return cell;
}

static struct cell_case cases[CASE_COUNT];

static void make_cases(void) {
    for (unsigned inside = 0; inside < CASE_COUNT; inside++)
        cases[inside] = make_case(inside);
}

const struct cell_case *cell_cases(void) {
    static struct once once = ONCE_INIT;
    once_run(&once, make_cases);
    return cases;
}
