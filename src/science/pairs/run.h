/* Taking all the pairs through a device. */
#ifndef WEFT_PAIRS_RUN_H
#define WEFT_PAIRS_RUN_H

#include "science/pairs/term.h"

/* Takes a result that has been checked. */
weft_status pairs_run(const struct problem *problem, const struct term *term,
                      const weft_array *result, const weft_job_options *options);

#endif
