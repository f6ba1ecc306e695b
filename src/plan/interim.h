/* What the planner takes for granted of a runtime that has no pools yet. */
#ifndef WEFT_PLAN_INTERIM_H
#define WEFT_PLAN_INTERIM_H

#include "runtime/runtime.h"

#define device_is_lost(device) ((void)(device), false)
#define device_room(device) limits_of_device(weft_device_get_info(device)).budget
#define buffer_footprint(size) round_up(size, BUFFER_PADDING)

#endif
