/* Running a program, and timing its steps. */
#include "base/error.h"
#include "base/memory.h"
#include "graph/program.h"
#include "io/array.h"

#include <string.h>

/* No name means the last. */
static struct program_port *find_port(const struct program_ports *ports, const char *name) {
    if (!name)
        return &ports->items[ports->count - 1];
    struct hash_probe probe = hash_probe(&ports->names, hash_bytes(name, strlen(name)));
    for (uint32_t id; (id = hash_next(&probe));)
        if (!strcmp(ports->items[id - 1].described.name, name))
            return &ports->items[id - 1];
    return NULL;
}

static weft_status check_array(const weft_program *program, struct program_port *port,
                               const weft_array *array) {
    const weft_array *wanted = &port->described.array;
    TRY(array_check_description(array));
    if (array->dtype != wanted->dtype || !array_same_shape(array, wanted))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "it is %s of the shape %s, but the array is %s of the shape %s",
                    weft_dtype_name(wanted->dtype), array_shape_text(wanted).string,
                    weft_dtype_name(array->dtype), array_shape_text(array).string);
    TRY(array_check_memory(array));
    if (array->buffer && weft_buffer_get_device(array->buffer) != program->info.device)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "its buffer belongs to another device handle than the program");
    if (!port->place.buffer || array_is_packed(array))
        return WEFT_OK;
    if (array->buffer)
        return FAIL(WEFT_ERROR_ARGUMENT, "an array on the device must be consecutive, in C order");
    if (!port->packed && !(port->packed = memory_alloc(array_packed_size(array))))
        return FAIL_MEMORY();
    return WEFT_OK;
}

static weft_status check_operands(const weft_program *program, const struct program_ports *ports,
                                  const weft_operand *operands, size_t count) {
    bool are_inputs = ports == &program->inputs;
    const char *role = are_inputs ? "input" : "output";
    for (size_t i = 0; i < count; i++) {
        if (are_inputs && !operands[i].name)
            return FAIL(WEFT_ERROR_ARGUMENT, "input %zu has no name", i);
        if (!are_inputs && operands[i].array.flags & WEFT_ARRAY_NUMBER)
            return FAIL(WEFT_ERROR_ARGUMENT, "output %zu is a plain number, which has no memory",
                        i);
        struct program_port *port = find_port(ports, operands[i].name);
        if (!port)
            return FAIL(WEFT_ERROR_ARGUMENT, "the graph has no %s '%s'", role, operands[i].name);
        weft_status status = check_array(program, port, &operands[i].array);
        if (status != WEFT_OK)
            return FAIL(status, "%s '%s': %s", role, port->described.name, weft_last_error());
    }
    return WEFT_OK;
}

static weft_status check_inputs_set(const weft_program *program) {
    for (size_t i = 0; i < program->inputs.count; i++) {
        const struct program_port *port = &program->inputs.items[i];
        if (!port->is_set && port->place.buffer)
            return FAIL(WEFT_ERROR_ARGUMENT, "the input '%s' has not been given",
                        port->described.name);
    }
    return WEFT_OK;
}

static weft_status send(const struct program_port *port, const weft_array *array) {
    struct product_place to = port->place;
    uint64_t size = array_packed_size(array);
    if (!size)
        return WEFT_OK;
    if (array->buffer)
        return weft_buffer_copy(to.buffer, to.offset, array->buffer, array->offset, size);
    if (array_is_packed(array))
        return weft_buffer_write(to.buffer, to.offset, array_host_data(array), size);
    array_gather(array, 0, weft_array_get_count(array), port->packed);
    return weft_buffer_write(to.buffer, to.offset, port->packed, size);
}

static weft_status fetch(const struct program_port *port, const weft_array *array) {
    struct product_place from = port->place;
    uint64_t size = array_packed_size(array);
    if (!size)
        return WEFT_OK;
    if (array->buffer)
        return weft_buffer_copy(array->buffer, array->offset, from.buffer, from.offset, size);
    if (array_is_packed(array))
        return weft_buffer_read(from.buffer, from.offset, array->data, size);
    TRY(weft_buffer_read(from.buffer, from.offset, port->packed, size));
    array_scatter(array, 0, weft_array_get_count(array), port->packed);
    return WEFT_OK;
}

weft_status weft_program_run(weft_program *program, const weft_operand *inputs, size_t input_count,
                             const weft_operand *outputs, size_t output_count) {
    REQUIRE(program);
    if (input_count)
        REQUIRE(inputs);
    if (output_count)
        REQUIRE(outputs);
    TRY(check_operands(program, &program->inputs, inputs, input_count));
    TRY(check_operands(program, &program->outputs, outputs, output_count));
    for (size_t i = 0; i < input_count; i++) {
        struct program_port *port = find_port(&program->inputs, inputs[i].name);
        TRY(send(port, &inputs[i].array));
        port->is_set = true;
    }
    TRY(check_inputs_set(program));
    TRY(batch_run(program->batch));
    for (size_t i = 0; i < output_count; i++)
        TRY(fetch(find_port(&program->outputs, outputs[i].name), &outputs[i].array));
    return WEFT_OK;
}

static weft_status time_steps(weft_program *program, weft_batch *batch, double *seconds,
                              size_t count) {
    TRY(program_record(program->steps.items, program->steps.count, batch));
    TRY(weft_batch_submit(batch, NULL));
    TRY(weft_batch_get_seconds(batch, seconds, count));
    LIST_FOR (number, &program->steps) {
        struct program_step *step = &program->steps.items[number];
        step->info.seconds = 0;
        for (uint32_t i = 0; i < step->batch_steps; i++)
            step->info.seconds += *seconds++;
    }
    return WEFT_OK;
}

weft_status weft_program_measure(weft_program *program) {
    REQUIRE(program);
    TRY(check_inputs_set(program));
    size_t count = 0;
    LIST_FOR (number, &program->steps)
        count += program->steps.items[number].batch_steps;
    weft_batch *batch;
    TRY(weft_batch_create(program->info.device, WEFT_OPTIONS(weft_batch_options, .timed = true),
                          &batch));
    double *seconds = memory_alloc((count + 1) * sizeof *seconds);
    weft_status status = seconds ? time_steps(program, batch, seconds, count) : FAIL_MEMORY();
    memory_free(seconds);
    weft_batch_release(batch);
    return status;
}
