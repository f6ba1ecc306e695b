/* The file that $WEFT_TRACE names: a JSON array of trace events, with a process for each device and
 * a thread for each of its queues. It is a whole array after every event. */
#ifndef WEFT_RUNTIME_TRACE_H
#define WEFT_RUNTIME_TRACE_H

#include "backend/backend.h"

/* Opens the file if one is asked for and this process has not done so. */
weft_status trace_open(void);

bool trace_is_on(void);

/* Names the rows of a device that has just been opened. */
void trace_device(const weft_device *device);

/* `start` is by clock_seconds(). An event that cannot be written is left out. */
void trace_step(const weft_device *device, enum queue queue, const char *name, double start,
                double seconds);

#endif
