/* Which of a batch's steps may overlap. */
#ifndef WEFT_RUNTIME_SCHEDULE_H
#define WEFT_RUNTIME_SCHEDULE_H

#include "runtime/step.h"

/* Puts each step in the earliest wave that comes after every earlier step with which it shares a
 * byte that either writes. The result has a wave, from 0, for each step. */
const uint32_t *schedule_waves(struct arena *arena, const struct step *steps, uint32_t count);

#endif
