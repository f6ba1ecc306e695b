/* The points of `weft pairs`: the columns of tables that its formula uses, or a grid. */
#ifndef WEFT_CLI_PAIRS_POINTS_H
#define WEFT_CLI_PAIRS_POINTS_H

#include "arguments.h"

#define GRID_OPTIONS (TAKES(GRID) | TAKES(SPACING) | TAKES(PADDING) | TAKES(LIKE))

struct point_table {
    weft_table *table;
    weft_points points;
};

enum { AS_ROWS = 1, AS_COLUMNS = 2 };

/* Reads what the formula needs of the table in those roles. */
struct point_table read_points(const struct arguments *arguments, const char *path,
                               const weft_formula_info *formula, const weft_pairs_options *options,
                               unsigned roles);

/* Fails on wrong usage. */
bool wants_grid(const struct arguments *arguments);

/* Covers the table's x, y and z, as --grid, --spacing and --padding say. */
weft_lattice lattice_round(const struct arguments *arguments, weft_table *table);

#endif
