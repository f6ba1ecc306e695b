/* A device's options for debugging, which only a CPU has. */
#ifndef WEFT_RUNTIME_DEBUGGING_H
#define WEFT_RUNTIME_DEBUGGING_H

#include "backend/cpu/debug/debugger.h"

weft_status debugging_read(const weft_device_options *options, struct debugger *settings);

static inline bool debugging_is_asked(const struct debugger *settings) {
    return debugger_watches(settings) || settings->subgroup_size;
}

/* Before a device is opened: refuses settings that its backend lacks, and adds $WEFT_SANITIZE. */
weft_status debugging_prepare(const struct backend *backend, struct debugger *settings);

void debugging_start(weft_device *device, struct debugger settings);

/* Tells a sanitizer whether a buffer's bytes count as written, as they do if the host or another
 * library can write them unseen. */
void debugging_note_contents(const weft_buffer *buffer, bool are_written);

#endif
