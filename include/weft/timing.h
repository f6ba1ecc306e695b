/* Where a device's time goes, by its own timestamps. $WEFT_TRACE names a file that gets every step
 * of every device, in the trace format that Perfetto opens. */
#ifndef WEFT_TIMING_H
#define WEFT_TIMING_H

#include "device.h"

typedef struct weft_timings weft_timings;

/* All steps of one name: "MODULE:ENTRY", or "ENTRY" for a module that was given no name, "upload",
 * "download", "copy" or "fill". */
typedef struct weft_timing {
    const char *name;
    uint64_t count;
    double seconds; /* in all */
    double shortest, longest;
} weft_timing;

/* While it is on, the steps of batches run one by one, and each step costs some microseconds more.
 * Needs WEFT_FEATURE_TIMESTAMPS. */
WEFT_API weft_status weft_device_set_timing(weft_device *device, bool on);

/* Waits for the timed steps, and takes their times since the last call. */
WEFT_API weft_status weft_timings_create(weft_device *device, weft_timings **out_timings);
WEFT_API void weft_timings_release(weft_timings *timings);

/* The most time first, and NULL past the last. Valid while the table lives. */
WEFT_API const weft_timing *weft_timings_get(const weft_timings *timings, size_t index);

#endif
