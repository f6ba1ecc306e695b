/* Each device's figures: built in at first, refined by runs, and kept on disk. Any thread may call
 * these. */
#ifndef WEFT_PLAN_PROFILES_H
#define WEFT_PLAN_PROFILES_H

#include "plan/cost.h"

/* Lives as long as the process. */
struct profile;

/* The first call for a device reads the disk. NULL if memory has run out; the calls below accept
 * that, except profile_figures(). */
struct profile *profile_of(const weft_device_info *info);

struct figures profile_figures(const struct profile *profile);

/* Learns from a run, which included compiling if `compiled`. */
void profile_refine(struct profile *profile, const struct work *work, enum side side, bool compiled,
                    double seconds);

/* Replaces the figures that are positive in `measured`, and saves them. */
void profile_set(struct profile *profile, const struct figures *measured);

#endif
