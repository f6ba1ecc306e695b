/* Memory on a device. Writes, reads and dispatches take effect in the order of the calls. */
#ifndef WEFT_BUFFER_H
#define WEFT_BUFFER_H

#include "device.h"

typedef struct weft_buffer weft_buffer;

typedef struct weft_buffer_options {
    size_t struct_size;
    const void *data; /* the first contents, copied; default: zeros */
} weft_buffer_options;

WEFT_API weft_status weft_buffer_create(weft_device *device, uint64_t size,
                                        const weft_buffer_options *options,
                                        weft_buffer **out_buffer);

/* Safe while work that uses the buffer is still running. */
WEFT_API void weft_buffer_release(weft_buffer *buffer);

WEFT_API uint64_t weft_buffer_get_size(const weft_buffer *buffer);

/* `data` may be reused as soon as the call returns. */
WEFT_API weft_status weft_buffer_write(weft_buffer *buffer, uint64_t offset, const void *data,
                                       uint64_t size);

/* Blocks until earlier work has finished and `data` is filled. */
WEFT_API weft_status weft_buffer_read(weft_buffer *buffer, uint64_t offset, void *data,
                                      uint64_t size);

#endif
