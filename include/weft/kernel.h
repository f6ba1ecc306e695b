/* An entry point compiled for a device. */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#include "buffer.h"
#include "module.h"

typedef struct weft_kernel weft_kernel;

/* A range of a buffer, bound to the WGSL variable of that name. */
typedef struct weft_argument {
    const char *name;
    weft_buffer *buffer;
    uint64_t offset;
    uint64_t size; /* 0: to the buffer's end */
} weft_argument;

/* Workgroups along each axis. With a 0 on any axis, nothing runs. */
typedef struct weft_grid {
    uint32_t x, y, z;
} weft_grid;

typedef struct weft_kernel_info {
    const weft_entry *entry; /* with the workgroup size that the constants gave */
    uint64_t workgroup_memory;
    const char *note; /* why it does not take the device's fastest path, or NULL */
} weft_kernel_info;

/* Blocks while the device's compiler runs. */
WEFT_API weft_status weft_kernel_create(weft_device *device, weft_module *module,
                                        const weft_kernel_options *options,
                                        weft_kernel **out_kernel);

/* Safe while the kernel is still running. */
WEFT_API void weft_kernel_release(weft_kernel *kernel);

/* Valid while the kernel lives. */
WEFT_API const weft_kernel_info *weft_kernel_get_info(const weft_kernel *kernel);

/* Starts the kernel after the device's earlier work, and may return before it has finished. Every
 * binding that the entry point uses needs an argument; the module's other bindings may have one. */
WEFT_API weft_status weft_kernel_dispatch(weft_kernel *kernel, const weft_argument *arguments,
                                          size_t argument_count, weft_grid groups);

#endif
