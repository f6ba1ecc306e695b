/* Memory and queues that weft shares with the host program or another library. */
#include "base/error.h"
#include "base/memory.h"
#include "runtime/buffer.h"
#include "runtime/debugging.h"

#include <inttypes.h>
#include <math.h>

struct foreign_buffer {
    weft_buffer buffer; /* first */
    struct backend_memory memory;
    struct retiree retiree;
};

static weft_status adopt(weft_device *device, struct backend_memory memory, uint64_t address,
                         weft_buffer **out_buffer) {
    TRY(device_check(device));
    if (!address || !memory.size || memory.size > UINT64_MAX - address)
        return FAIL(WEFT_ERROR_ARGUMENT, "%" PRIu64 " bytes at address 0x%" PRIx64 " are no memory",
                    memory.size, address);
    if (address % device->info.binding_alignment)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the address 0x%" PRIx64 " is not a multiple of %" PRIu64 ", as %s needs",
                    address, device->info.binding_alignment, device->info.id);
    struct foreign_buffer *foreign = memory_zeroed(sizeof *foreign);
    if (!foreign)
        return FAIL_MEMORY();
    foreign->memory = memory;
    weft_status status = device->backend->alloc(device->native, &foreign->memory);
    if (status != WEFT_OK) {
        memory_free(foreign);
        return status;
    }
    buffer_start(&foreign->buffer, device, memory.size, memory.size);
    foreign->buffer.memory = &foreign->memory;
    foreign->buffer.shared = true;
    *out_buffer = &foreign->buffer;
    return WEFT_OK;
}

weft_status weft_buffer_wrap(weft_device *device, void *memory, uint64_t size,
                             weft_buffer **out_buffer) {
    REQUIRE(out_buffer);
    *out_buffer = NULL;
    REQUIRE(device);
    return adopt(device, (struct backend_memory){MEMORY_WRAPPED, size, .host = memory},
                 (uintptr_t)memory, out_buffer);
}

weft_status weft_buffer_import(weft_device *device, uint64_t address, uint64_t size,
                               weft_buffer **out_buffer) {
    REQUIRE(out_buffer);
    *out_buffer = NULL;
    REQUIRE(device);
    return adopt(device, (struct backend_memory){MEMORY_IMPORTED, size, address}, address,
                 out_buffer);
}

static void destroy(weft_device *device, struct retiree *retiree) {
    struct foreign_buffer *foreign = CHAIN_ITEM(retiree, struct foreign_buffer, retiree);
    device->backend->free(device->native, &foreign->memory);
    memory_free(foreign);
}

void foreign_buffer_destroy(weft_buffer *buffer) {
    struct foreign_buffer *foreign = (struct foreign_buffer *)buffer;
    weft_device *device = buffer->device;
    if (foreign->memory.kind == MEMORY_WRAPPED)
        queue_gets_past(device, buffer_last_use(buffer), INFINITY);
    foreign->retiree =
        (struct retiree){.ticket = buffer->last_use[QUEUE_COMPUTE], .destroy = destroy};
    mutex_lock(device->books);
    retire(device, &foreign->retiree);
    mutex_unlock(device->books);
}

const weft_native_device *weft_device_get_native(const weft_device *device) {
    return device ? &device->limits.native : NULL;
}

weft_status weft_buffer_get_native(weft_buffer *buffer, uint64_t *out_handle,
                                   uint64_t *out_offset) {
    REQUIRE(buffer);
    REQUIRE(out_handle);
    REQUIRE(out_offset);
    device_lock(buffer->device); /* so that no batch is scheduled with both values */
    buffer->root->shared = true;
    device_unlock(buffer->device);
    TRY(queue_gather(buffer->root));
    debugging_note_contents(buffer, true);
    *out_handle = buffer->memory->handle;
    *out_offset = buffer->offset;
    return WEFT_OK;
}

weft_status weft_device_order(weft_device *device, uint64_t stream, weft_order order) {
    REQUIRE(device);
    if (order < WEFT_ORDER_STREAM_FIRST || order > WEFT_ORDER_ALL_FIRST)
        return FAIL(WEFT_ERROR_ARGUMENT, "%d is no weft_order", (int)order);
    if (!device->backend->order)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "%s has no streams: only CUDA and HIP devices do",
                    device->info.id);
    TRY(device_check(device));
    if (order == WEFT_ORDER_ALL_FIRST) /* it blocks, so others may go on submitting */
        return device->backend->order(device->native, stream, order);
    device_lock(device);
    weft_status status = device->backend->order(device->native, stream, order);
    /* So that a wait for the device covers the stream's work too. */
    if (status == WEFT_OK && order == WEFT_ORDER_STREAM_FIRST)
        status = queue_submit(device, &(struct submission){QUEUE_COMPUTE}, NULL, 0);
    device_unlock(device);
    return status;
}
