/* What the runtime offers the layers above it, beyond the public API. */
#ifndef WEFT_RUNTIME_RUNTIME_H
#define WEFT_RUNTIME_RUNTIME_H

#include "base/common.h"
#include "weft/kernel.h"

/* Every allocation is padded to a multiple of this many bytes. */
enum { BUFFER_PADDING = 16 };

/* Takes one more reference, which weft_device_release() gives up. */
void device_retain(weft_device *device);

bool device_is_cpu(const weft_device *device);

/* Nonzero, and never the same for two devices that this process opened. */
uint64_t device_serial(const weft_device *device);

weft_status buffer_create_uninitialised(weft_device *device, uint64_t size,
                                        weft_buffer **out_buffer);

/* Valid while the buffer lives. */
weft_device *buffer_device(const weft_buffer *buffer);

/* Like weft_kernel_create(), but the uniforms travel with each launch, as many of them as the
 * device has room for. Only kernel_launch() can run such a kernel. */
weft_status kernel_create_by_value(weft_device *device, weft_module *module,
                                   const weft_kernel_options *options, weft_kernel **out_kernel);

/* Whether the entry's binding at `index` travels with the launch. */
bool kernel_is_by_value(const weft_kernel *kernel, size_t index);

/* What one binding is bound to: `size` bytes at `offset` of either
 *
 * - a buffer, where they may reach into its padding, and the offset is a multiple of the device's
 *   binding_alignment, or on a CPU of the element's size; or
 * - host memory, which is not used after the launch returns. It is a uniform that travels by value
 *   or, on a CPU, any binding, used in place and aligned to its element. */
struct kernel_operand {
    weft_buffer *buffer;
    void *host;
    uint64_t offset, size;
};

/* Dispatches with one operand for each of the entry's bindings, in their order. It checks devices
 * and sizes, but not overlap: ranges may coincide if each invocation reads before it writes. */
weft_status kernel_launch(weft_kernel *kernel, const struct kernel_operand *operands,
                          weft_grid groups);

#endif
