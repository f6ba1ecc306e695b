/* Which device is better than which, and which entries are one card. */
#ifndef WEFT_RUNTIME_RANKING_H
#define WEFT_RUNTIME_RANKING_H

#include "weft/device.h"

/* Takes devices in the order of their backends. Sorts them best first, and fills in `same_as`. */
void rank_devices(weft_device_info *devices, size_t count);

#endif
