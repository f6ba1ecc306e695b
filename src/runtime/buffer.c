#include "base/error.h"
#include "base/memory.h"
#include "runtime/objects.h"

#include <inttypes.h>

static weft_status submit(weft_device *device, struct command command) {
    device_lock(device);
    weft_status status = device->backend->submit(device->native, &command, 1);
    device_unlock(device);
    return status;
}

weft_status buffer_create_uninitialised(weft_device *device, uint64_t size,
                                        weft_buffer **out_buffer) {
    *out_buffer = NULL;
    if (size > INT64_MAX && !device->info.memory)
        return FAIL(WEFT_ERROR_MEMORY, "cannot make a buffer of %" PRIu64 " bytes", size);
    if (size > device->info.memory && device->info.memory)
        return FAIL(WEFT_ERROR_MEMORY,
                    "cannot make a buffer of %" PRIu64 " bytes: %s has %" PRIu64 " in all", size,
                    device->info.id, device->info.memory);
    weft_buffer *buffer = memory_zeroed(sizeof *buffer);
    if (!buffer)
        return FAIL_MEMORY();
    uint64_t padded = round_up(MAX(size, 1), BUFFER_PADDING);
    device_lock(device);
    weft_status status = device->backend->alloc(device->native, padded, &buffer->memory);
    device_unlock(device);
    if (status != WEFT_OK) {
        memory_free(buffer);
        return status;
    }
    device_retain(device);
    buffer->device = device;
    buffer->size = size;
    *out_buffer = buffer;
    return WEFT_OK;
}

static weft_status fill_with_zeros(weft_buffer *buffer) {
    struct backend_range all = {.memory = &buffer->memory, .size = buffer->memory.size};
    return submit(buffer->device, (struct command){COMMAND_ZERO, .zero = all});
}

weft_status weft_buffer_create(weft_device *device, uint64_t size,
                               const weft_buffer_options *options, weft_buffer **out_buffer) {
    REQUIRE(out_buffer);
    *out_buffer = NULL;
    REQUIRE(device);
    weft_buffer_options own;
    TRY(options_read(&own, sizeof own, options));
    weft_buffer *buffer;
    TRY(buffer_create_uninitialised(device, size, &buffer));
    weft_status status =
        own.data ? weft_buffer_write(buffer, 0, own.data, size) : fill_with_zeros(buffer);
    if (status == WEFT_OK)
        *out_buffer = buffer;
    else
        weft_buffer_release(buffer);
    return status;
}

void weft_buffer_release(weft_buffer *buffer) {
    if (!buffer)
        return;
    weft_device *device = buffer->device;
    device_lock(device);
    device->backend->free(device->native, &buffer->memory);
    device_unlock(device);
    weft_device_release(device);
    memory_free(buffer);
}

uint64_t weft_buffer_get_size(const weft_buffer *buffer) {
    return buffer ? buffer->size : 0;
}

weft_device *buffer_device(const weft_buffer *buffer) {
    return buffer->device;
}

enum direction { TO_DEVICE, TO_HOST };

static weft_status transfer(weft_buffer *buffer, uint64_t offset, void *data, uint64_t size,
                            enum direction direction) {
    if (!range_fits(offset, size, buffer->size))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "cannot %s %" PRIu64 " bytes at offset %" PRIu64 " of a buffer of %" PRIu64
                    " bytes",
                    direction == TO_HOST ? "read" : "write", size, offset, buffer->size);
    if (!size)
        return direction == TO_HOST ? weft_device_wait(buffer->device) : WEFT_OK;
    struct backend_range part = {.memory = &buffer->memory, .offset = offset, .size = size};
    struct backend_range host = {.host = data, .size = size};
    struct command copy = {.kind = COMMAND_COPY};
    copy.copy.to = direction == TO_HOST ? host : part;
    copy.copy.from = direction == TO_HOST ? part : host;
    return submit(buffer->device, copy);
}

weft_status weft_buffer_write(weft_buffer *buffer, uint64_t offset, const void *data,
                              uint64_t size) {
    REQUIRE(buffer);
    if (size)
        REQUIRE(data);
    return transfer(buffer, offset, (void *)data, size, TO_DEVICE);
}

weft_status weft_buffer_read(weft_buffer *buffer, uint64_t offset, void *data, uint64_t size) {
    REQUIRE(buffer);
    if (size)
        REQUIRE(data);
    return transfer(buffer, offset, data, size, TO_HOST);
}
