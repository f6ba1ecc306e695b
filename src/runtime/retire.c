#include "runtime/objects.h"

void retire(weft_device *device, struct retiree *retiree) {
    if (queue_is_past(device, (struct tickets){{retiree->ticket}}))
        retiree->destroy(device, retiree);
    else
        chain_append(&device->retired, &retiree->link);
    retire_collect(device);
}

void retire_collect(weft_device *device) {
    while (device->retired.first) {
        struct retiree *oldest = CHAIN_ITEM(device->retired.first, struct retiree, link);
        if (!queue_gets_past(device, (struct tickets){{oldest->ticket}}, 0))
            return;
        chain_remove(&device->retired, &oldest->link);
        oldest->destroy(device, oldest);
    }
}
