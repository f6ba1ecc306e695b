/* How each reduction accumulates. The templates in reducers/ define, for a value of type $T:
 *
 *   State$N                what a thread has so far
 *   start$N()              the state of no elements
 *   take$N(value, index)   that of one; the index counts from the launch's first reduced element
 *   pair$N(a, b)           joins the states of a few elements each, where a's come first
 *   add$N(state, batch)    adds such a state to that of earlier elements
 *   place$N(state, first)  makes its indices count from the reduction's first element
 *   join$N(a, b)           joins any two
 *   result$N(state) */
#ifndef WEFT_SWEEP_REDUCERS_H
#define WEFT_SWEEP_REDUCERS_H

#include "formula/node_wgsl.h"

struct reducer {
    const struct method *method;
    unsigned op;
    uint32_t operand; /* the node whose values it takes */
    weft_dtype dtype; /* of those */
};

struct reducer reducer_for(const struct dag *dag, uint32_t id);

/* The u32 words that hold a state. */
uint32_t reducer_words(const struct reducer *reducer);

/* Whether its result is a 64-bit integer as a vec2<u32>, which needs no 64-bit type. */
bool reducer_gives_words(const struct reducer *reducer);

/* Whether the order of its elements shows in the result. */
bool reducer_counts_places(const struct reducer *reducer);

/* Writes the functions above, and save$N(state) and restore$N(words), with an array of its words.
 */
void reducer_write(struct text *text, struct wgsl_helpers *helpers, const struct reducer *reducer,
                   uint32_t number);

#endif
