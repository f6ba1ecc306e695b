/* The buffer that a device's kernels print to, and the formats that its messages name. */
#ifndef WEFT_RUNTIME_PRINTS_H
#define WEFT_RUNTIME_PRINTS_H

#include "base/thread.h"
#include "compiler/ir/ir.h"
#include "weft/buffer.h"

/* All zero has no buffer yet. */
struct prints {
    struct fork_mutex lock; /* taken before the device's own */
    uint64_t size;          /* 0: the default */
    weft_buffer *buffer;    /* set once; it does not keep the device alive */
    struct arena arena;
    LIST(struct print_format) formats;
};

/* Makes the buffer if need be, and gives an id for each of the kernel's formats. */
weft_status prints_prepare(weft_device *device, const struct ir_kernel *kernel, uint32_t *ids);

/* Once the device has no other users. */
void prints_free(weft_device *device);

#endif
