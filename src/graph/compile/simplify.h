/* Passes that rewrite a graph into a copy. */
#ifndef WEFT_GRAPH_COMPILE_SIMPLIFY_H
#define WEFT_GRAPH_COMPILE_SIMPLIFY_H

#include "graph/product/product.h"
#include "graph/tensor.h"

/* Keeps only what the outputs need. With `shares`, equal tensors become one, and products' constant
 * factors are laid out by rows, or given a `target`, in the panels that it prefers; no pass may
 * move those again. With `halves`, those of f32 go through a cast to f16. The copy points to the
 * original's data and labels. */
struct tensors tensors_simplify(struct arena *arena, const struct tensors *original,
                                const struct product_target *target, bool shares, bool halves);

/* Moves views from the results of elementwise terms to their operands. It takes a graph that has
 * just been simplified, and leaves one that must be again. */
struct tensors tensors_sink_views(const struct tensors *original);

/* For each tensor, whether it depends on constants alone. */
bool *tensors_find_constants(struct arena *arena, const struct tensors *tensors);

#endif
