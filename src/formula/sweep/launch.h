/* One launch of a sweep. */
#ifndef WEFT_SWEEP_LAUNCH_H
#define WEFT_SWEEP_LAUNCH_H

#include "formula/sweep/sweep.h"

struct launch {
    struct body *body; /* its form is the launch's */
    struct domain
        domain;         /* the kept axes, of which a map has at least one, then the reduced ones */
    bool reduces_inner; /* the elements that follow each other in memory go into one result */
    bool from_states, carries;
    weft_array *arrays; /* the sources, the outputs, and the carried states if there are any */
    uint32_t source_count;

    uint32_t kept_rank;
    struct launch_counts counts;
    uint32_t height; /* of the grid */
    uint64_t states; /* how many it leaves for another launch to join, or 0 */
    weft_array sink; /* where those go */
};

static inline const weft_array *launch_array(const struct launch *launch, uint32_t index) {
    return launch->states && index == launch->source_count ? &launch->sink : &launch->arrays[index];
}

static inline uint64_t launch_address(const weft_array *array) {
    return array->data ? (uintptr_t)array->data : array->offset;
}

/* Sets the form, and the fields from `kept_rank` to `states` but the counts that are the sweep's.
 */
void launch_shape(struct launch *launch, const struct sweeper *sweeper);

/* Takes a launch that is shaped, and has its sink if it needs one. */
weft_status launch_start(struct launch *launch, struct sweeper *sweeper);

#endif
