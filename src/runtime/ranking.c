#include "runtime/ranking.h"

#include <string.h>

static int rank_of_kind(weft_device_kind kind) {
    static const int ranks[] = {
        [WEFT_DEVICE_DISCRETE_GPU] = 4, [WEFT_DEVICE_INTEGRATED_GPU] = 3,
        [WEFT_DEVICE_VIRTUAL_GPU] = 2,  [WEFT_DEVICE_CPU] = 1,
        [WEFT_DEVICE_SOFTWARE] = 0,
    };
    return ranks[kind];
}

static bool same_backend(const weft_device_info *a, const weft_device_info *b) {
    return !strcmp(a->backend, b->backend);
}

/* Compute units compare only within a backend. */
static bool is_better(const weft_device_info *a, const weft_device_info *b) {
    if (a->kind != b->kind)
        return rank_of_kind(a->kind) > rank_of_kind(b->kind);
    return same_backend(a, b) && a->compute_units > b->compute_units;
}

static size_t namesakes_before(const weft_device_info *devices, size_t index) {
    size_t count = 0;
    for (size_t i = 0; i < index; i++)
        count += same_backend(&devices[i], &devices[index]) &&
                 !strcmp(devices[i].name, devices[index].name);
    return count;
}

/* Where a driver gives no UUID, cards of one name are taken to come in the same order. */
static bool is_same_card(const weft_device_info *devices, size_t first, size_t second) {
    const weft_device_info *a = &devices[first], *b = &devices[second];
    if (same_backend(a, b) || a->kind == WEFT_DEVICE_CPU || b->kind == WEFT_DEVICE_CPU)
        return false;
    if (a->uuid && b->uuid)
        return !strcmp(a->uuid, b->uuid);
    return !strcmp(a->name, b->name) &&
           namesakes_before(devices, first) == namesakes_before(devices, second);
}

void rank_devices(weft_device_info *devices, size_t count) {
    for (size_t i = 1; i < count; i++) {
        weft_device_info device = devices[i];
        size_t at = i;
        for (; at > 0 && is_better(&device, &devices[at - 1]); at--)
            devices[at] = devices[at - 1];
        devices[at] = device;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = 0; earlier < i && !devices[i].same_as; earlier++)
            if (is_same_card(devices, earlier, i))
                devices[i].same_as =
                    devices[earlier].same_as ? devices[earlier].same_as : devices[earlier].id;
}
