/* Steps between two of the device's timestamps. The stamps are read many at a time, and go to the
 * table of timings, the trace, and timed batches. */
#ifndef WEFT_RUNTIME_TIMELINE_H
#define WEFT_RUNTIME_TIMELINE_H

#include "runtime/step.h"

weft_status timeline_check_feature(const weft_device *device);

/* With the device's lock held, does what queue_submit() does for one command of a step. */
weft_status timeline_submit(weft_device *device, const struct step *step,
                            struct submission *submission, double *seconds);

/* With the device's lock held, makes sure that nothing more is added to these `seconds`. */
void timeline_forget(weft_device *device, const double *seconds, size_t count);

/* Waits for the timed steps so far, and reads their stamps. */
weft_status timeline_read(weft_device *device);

/* The same for the trace's sake, if it needs no wait: a program may end without closing a device.
 */
weft_status timeline_catch_up(weft_device *device);

void timeline_free(weft_device *device);

#endif
