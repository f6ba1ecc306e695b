/* Filling a table of times, with one row for each name. */
#ifndef WEFT_RUNTIME_TIMINGS_H
#define WEFT_RUNTIME_TIMINGS_H

#include "weft/timing.h"

weft_status timings_start(weft_timings **out_table);

/* Adds the row if it is new. */
weft_status timings_find(weft_timings *table, const char *name, uint32_t *out_row);

/* Returns the row's name. */
const char *timings_count(weft_timings *table, uint32_t row, double seconds);

/* Ends the filling. */
void timings_sort(weft_timings *table);

#endif
