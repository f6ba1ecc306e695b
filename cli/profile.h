/* The measurements of `weft profile`. Each is wall time through the public API, with a wait. */
#ifndef WEFT_CLI_PROFILE_H
#define WEFT_CLI_PROFILE_H

#include "report.h"
#include "sheet.h"

/* The median seconds of a call, after two that warm up, over about 20 ms and at least 3 calls. */
double median_seconds(void (*work)(void *context), void *context);

weft_buffer *profile_buffer(weft_device *device, uint64_t size);

/* Each fills in the rows of its sheet. */
void profile_compilation(weft_device *device, struct sheet *sheet);
void profile_one_dispatch(weft_device *device, struct sheet *sheet);
void profile_dependent(weft_device *device, struct sheet *sheet);
void profile_independent(weft_device *device, struct sheet *sheet);
void profile_threads(weft_device *device, struct sheet *sheet);
void profile_workgroup_sizes(weft_device *device, struct sheet *sheet);
void profile_bindings(weft_device *device, struct sheet *sheet);
void profile_creation(weft_device *device, struct sheet *sheet);
void profile_readback(weft_device *device, struct sheet *sheet);
void profile_bandwidth(weft_device *device, struct sheet *sheet);

#endif
