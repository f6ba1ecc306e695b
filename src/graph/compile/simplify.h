/* A copy of a graph with only what its outputs need. */
#ifndef WEFT_GRAPH_COMPILE_SIMPLIFY_H
#define WEFT_GRAPH_COMPILE_SIMPLIFY_H

#include "graph/tensor.h"

/* With `shares`, equal tensors become one, and products' constant factors are laid out by rows.
 * With `halves`, those of f32 go through a cast to f16. The copy points to the original's data and labels. */
struct tensors tensors_simplify(struct arena *arena, const struct tensors *original, bool shares,
                                bool halves);

/* For each tensor, whether it depends on constants alone. */
bool *tensors_find_constants(struct arena *arena, const struct tensors *tensors);

#endif
