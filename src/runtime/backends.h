/* The backends, and which of them, of their features and of their memory the caller and the
 * environment allow. */
#ifndef WEFT_RUNTIME_BACKENDS_H
#define WEFT_RUNTIME_BACKENDS_H

#include "backend/cpu/debug/debugger.h"

/* In the order of preference for one card. Ends with NULL. */
extern const struct backend *const backends[];

struct restrictions {
    uint32_t excluded_backends; /* a bit for each of `backends` */
    uint32_t disabled_features;
    uint64_t budget, print_size;
    struct debugger debugger;
};

weft_status restrictions_read(const weft_device_options *options,
                              struct restrictions *restrictions);

/* Reads an environment variable that may be 0 or 1. Leaves *on as it is if that is not set. */
weft_status switch_read(const char *variable, bool *on);

/* Finds the backend whose name is the first `length` bytes of `name`. A failure says what the
 * names are, after `subject`. */
weft_status backend_find(const char *subject, const char *name, size_t length, size_t *index);

#endif
