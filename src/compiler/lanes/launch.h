/* What a CPU kernel gets from the backend. This is also the start of every emitted host kernel, so
 * it includes nothing. */
#ifndef WEFT_LANES_LAUNCH_H
#define WEFT_LANES_LAUNCH_H

/* A math function of one float type. `vector` takes whole machine vectors, and may be null. */
struct lane_function {
    void (*vector)(void);
    void (*scalar)(void);
};

struct launch {
    char *const *memory;     /* where each binding starts, then the tables */
    const unsigned *lengths; /* of each binding's runtime-sized array */
    const char *streamed;    /* whether stores to each binding should pass the cache by */
    unsigned group_count[3];
    const struct lane_function *math;
};

/* Runs `count` units that follow each other from `first`: invocations along the gang's axis if
 * the gang is flat, and otherwise workgroups along x. `scratch` is the calling thread's own. */
typedef void launch_function(const struct launch *launch, char *scratch, const unsigned first[3],
                             unsigned count);

#endif
