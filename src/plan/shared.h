/* The devices that the whole process shares, so that a job starts no threads or driver again. */
#ifndef WEFT_PLAN_SHARED_H
#define WEFT_PLAN_SHARED_H

#include "base/common.h"
#include "weft/device.h"

/* Opens it the first time, and again after it is lost. The handle is borrowed, and valid for good.
 */
weft_status shared_device(const char *id, weft_device **out_device);

/* Shares an open device under its id, in place of any other. It takes over the reference. */
weft_status shared_device_adopt(weft_device *device);

/* NULL unless it has been opened. It may be lost. */
weft_device *shared_device_if_open(const char *id);

#endif
