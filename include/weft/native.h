/* Sharing memory and queues with other libraries. */
#ifndef WEFT_NATIVE_H
#define WEFT_NATIVE_H

#include "buffer.h"

/* The driver's own objects, which belong to weft. Both are 0 on a CPU.
 *
 *     backend   context          queue              a buffer's handle
 *     cuda      CUcontext        CUstream           CUdeviceptr
 *     hip       0                hipStream_t        hipDeviceptr_t
 *     vulkan    VkDevice         VkQueue            VkBuffer
 *     opencl    cl_context       cl_command_queue   cl_mem
 *     webgpu    WGPUDevice       WGPUQueue          WGPUBuffer
 *     cpu                                           an address
 *
 * The CUDA context is the device's primary one, which the CUDA runtime uses too. Vulkan lets one
 * thread at a time use a queue, so use that one only while no call of weft's is using the device.
 */
typedef struct weft_native_device {
    uint64_t context;
    uint64_t queue;
} weft_native_device;

/* Valid while the device lives. */
WEFT_API const weft_native_device *weft_device_get_native(const weft_device *device);

/* The buffer starts *out_offset bytes into *out_handle, which is valid while the buffer lives. From
 * now on all work on the buffer, earlier work too, is in order on the device's native queue, and
 * its memory is reused only after what that queue holds when it is released. */
WEFT_API weft_status weft_buffer_get_native(weft_buffer *buffer, uint64_t *out_handle,
                                            uint64_t *out_offset);

/* Another library's memory on a CUDA or HIP device, outside the budget. The address is a multiple
 * of the device's binding_alignment. Work on it is in order on the device's native queue. Releasing
 * the buffer does not wait: keep the memory until that work has finished. */
WEFT_API weft_status weft_buffer_import(weft_device *device, uint64_t address, uint64_t size,
                                        weft_buffer **out_buffer);

typedef enum weft_order {
    WEFT_ORDER_STREAM_FIRST = 1, /* the native queue's later work waits for the stream's so far */
    WEFT_ORDER_STREAM_AFTER = 2, /* the stream's later work waits for the native queue's so far */
    /* The native queue's later work follows that of every stream so far, whichever is given. This
     * one blocks the host. It is for memory that was lent to streams which may be gone. */
    WEFT_ORDER_ALL_FIRST = 3
} weft_order;

/* Orders work against another CUDA or HIP stream, without blocking the host. */
WEFT_API weft_status weft_device_order(weft_device *device, uint64_t stream, weft_order order);

#endif
