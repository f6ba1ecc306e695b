/* Finding and opening processors. */
#ifndef WEFT_DEVICE_H
#define WEFT_DEVICE_H

#include "core.h"

typedef struct weft_device weft_device;
typedef struct weft_device_list weft_device_list;

typedef enum weft_device_kind {
    WEFT_DEVICE_CPU = 1,
    WEFT_DEVICE_DISCRETE_GPU = 2,
    WEFT_DEVICE_INTEGRATED_GPU = 3
} weft_device_kind;

typedef struct weft_device_info {
    const char *id;      /* what weft_device_open() takes: "cuda:0", "cpu" */
    const char *backend; /* "cuda", "cpu" */
    const char *name;
    const char *capability; /* "sm_90", "avx2" */
    weft_device_kind kind;
    uint32_t compute_units;
    uint64_t memory; /* in bytes */
    uint32_t subgroup_size;
    uint32_t max_workgroup_threads;
    uint64_t max_workgroup_memory;
    uint64_t max_binding_size;
    uint64_t binding_alignment; /* what an offset into a bound buffer must be a multiple of */
} weft_device_info;

/* A backend, or a part of one, that cannot be used on this machine. */
typedef struct weft_missing_backend {
    const char *backend;
    const char *reason; /* with the remedy, where there is one */
} weft_missing_backend;

/* Loads every driver that is installed and lists its devices, best first. A missing driver is an
 * entry of the list and no failure. What the list returns is valid while it lives. */
WEFT_API weft_status weft_device_list_create(weft_device_list **out_list);
WEFT_API void weft_device_list_release(weft_device_list *list);

/* Each returns NULL past the last entry. */
WEFT_API const weft_device_info *weft_device_list_get(const weft_device_list *list, size_t index);
WEFT_API const weft_missing_backend *weft_device_list_get_missing(const weft_device_list *list,
                                                                  size_t index);

/* Opens "auto" (the best device), "BACKEND", "BACKEND:INDEX", "cpu:interp" or "cpu:native". NULL
 * means $WEFT_DEVICE, or else "auto". A device asked for by name is opened or refused, never
 * swapped for another, and no other backend's driver is loaded. */
WEFT_API weft_status weft_device_open(const char *id, weft_device **out_device);

WEFT_API void weft_device_release(weft_device *device);

/* Valid while the device lives. */
WEFT_API const weft_device_info *weft_device_get_info(const weft_device *device);

/* Blocks until all work given to the device so far has finished, and reports its failure. */
WEFT_API weft_status weft_device_wait(weft_device *device);

#endif
