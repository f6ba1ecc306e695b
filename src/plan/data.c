#include "plan/data.h"

#include "base/bulk.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum { RESIDENT_BYTES = 16 << 20 };

static weft_status take_memory(const struct job *job, const weft_plan *plan, struct data *data) {
    uint64_t size = data->given.size, held = size;
    LIST_FOR (i, &plan->data)
        held += plan->data.items[i].own.mapped ? 0 : plan->data.items[i].own.size;
    if (job->options.budget && held > job->options.budget)
        return file_scratch(size, &data->own);
    data->own = (struct file_contents){memory_zeroed(size), size};
    return data->own.bytes ? WEFT_OK : FAIL_MEMORY();
}

void data_zero_output(const struct data *data) {
    const weft_data *given = &data->given;
    for (uint64_t start = 0; start < given->size; start += RESIDENT_BYTES) {
        uint64_t size = MIN(given->size - start, RESIDENT_BYTES);
        memset((char *)given->memory + start, 0, size);
        if (given->mapped)
            file_drop_behind(given->memory, start, start + size);
    }
}

static void copy_input(const struct data *data) {
    const weft_data *given = &data->given;
    for (uint64_t start = 0; start < given->size; start += RESIDENT_BYTES) {
        uint64_t size = MIN(given->size - start, RESIDENT_BYTES);
        bulk_copy(data->own.bytes + start, (const char *)given->memory + start, size);
        if (given->mapped)
            file_drop_behind(given->memory, start, start + size);
        if (data->own.mapped)
            file_drop_behind(data->own.bytes, start, start + size);
    }
}

weft_status data_to_host(const struct job *job, weft_plan *plan, struct data *data,
                         enum host_use use) {
    const weft_data *given = &data->given;
    if (data->own.bytes)
        return WEFT_OK;
    if (given->output || (given->input && use == HOST_READ)) {
        if (!data->host && !given->input && use != HOST_REPLACE)
            data_zero_output(data);
        data->host = given->memory;
        return WEFT_OK;
    }
    TRY(take_memory(job, plan, data));
    data->host = data->own.bytes;
    if (given->input && use != HOST_REPLACE)
        copy_input(data);
    return WEFT_OK;
}

bool data_is_mapped(const struct data *data) {
    return data->own.bytes ? data->own.mapped : data->given.mapped;
}

static weft_status send(const struct job *job, weft_plan *plan, struct data *data, uint32_t step) {
    weft_buffer_options options = {sizeof options};
    if (data_has_contents(data, step)) {
        TRY(data_to_host(job, plan, data, HOST_READ));
        options.data = data->host;
    }
    return weft_buffer_create(job->device, data->given.size, &options, &data->on_device);
}

weft_status data_bind(struct job *job, weft_plan *plan, const struct argument *argument,
                      uint32_t step, struct kernel_operand *operand) {
    struct data *data = data_of(plan, argument);
    *operand = (struct kernel_operand){data->given.buffer, .size = data->given.size};
    if (operand->buffer)
        return WEFT_OK;
    if (job->on_cpu) {
        TRY(data_to_host(job, plan, data, argument->written ? HOST_CHANGE : HOST_READ));
        operand->host = data->host;
        return WEFT_OK;
    }
    if (!data->on_device) {
        data->changed = false;
        TRY(send(job, plan, data, step));
    }
    data->changed |= argument->written;
    operand->buffer = data->on_device;
    return WEFT_OK;
}

weft_status data_fetch(const struct job *job, weft_plan *plan, struct data *data) {
    TRY(data_to_host(job, plan, data, HOST_REPLACE));
    return weft_buffer_read(data->on_device, 0, data->host, data->given.size);
}

void data_leave_device(struct data *data) {
    weft_buffer_release(data->on_device);
    data->on_device = NULL;
}

void data_leave_host(struct data *data) {
    file_release(&data->own);
    data->host = NULL;
}
