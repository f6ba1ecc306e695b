/* How much of a device's memory one handle may hold. */
#ifndef WEFT_RUNTIME_BUDGET_H
#define WEFT_RUNTIME_BUDGET_H

#include "weft/device.h"

/* `wanted`, or the default if that is 0. */
uint64_t budget_choose(const weft_device_info *info, uint64_t wanted);

/* The bytes that new staging can take. */
uint64_t budget_staging_room(weft_device *device);

#endif
