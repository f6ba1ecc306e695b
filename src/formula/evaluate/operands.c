/* Checking a call's arrays against their memory, the results and each other. */
#include "formula/evaluate/overlap.h"
#include "formula/evaluate/run.h"

#include "base/error.h"

static weft_status check_memory(struct run *run, const weft_array *array) {
    if (!run->options->plan || array->buffer)
        TRY(array_check_memory(array));
    if (!array->buffer)
        return WEFT_OK;
    weft_device *own = weft_buffer_get_device(array->buffer),
                *other = run->home ? run->home : run->options->device;
    if (other && other != own)
        return FAIL(
            WEFT_ERROR_ARGUMENT,
            "its buffer belongs to another device handle (%s) than the one that evaluates (%s)",
            weft_device_get_info(own)->id, weft_device_get_info(other)->id);
    run->home = own;
    return WEFT_OK;
}

static weft_status check_output(struct run *run, uint32_t index) {
    const weft_array *output = &run->program->call->outputs[index].array;
    struct typed_output typed = run->program->typed->outputs[index];
    const weft_array *shape = run->program->shapes[typed.node];
    TRY(array_check_description(output));
    if (output->flags & WEFT_ARRAY_NUMBER)
        return FAIL(WEFT_ERROR_ARGUMENT, "a number cannot be written: give an array of rank 0");
    if (!array_same_shape(output, shape))
        return FAIL(WEFT_ERROR_ARGUMENT, "it has shape %s, but the result has shape %s",
                    array_shape_text(output).string, array_shape_text(shape).string);
    if (output->dtype != typed.dtype)
        return FAIL(WEFT_ERROR_ARGUMENT, "it holds %s, but the result is %s; %s(...) would cast it",
                    weft_dtype_name(output->dtype), weft_dtype_name(typed.dtype),
                    weft_dtype_name(output->dtype));
    TRY(check_memory(run, output));
    if (!weft_array_get_count(output))
        return WEFT_OK;
    if (overlaps_itself(output))
        return FAIL(WEFT_ERROR_ARGUMENT, "its strides let its elements overlap");
    for (uint32_t i = 0; (output->data || output->buffer) && i < index; i++)
        if (same_elements(output, &run->program->call->outputs[i].array))
            return FAIL(WEFT_ERROR_ARGUMENT, "it is the same memory as another output");
    return WEFT_OK;
}

weft_status run_check_operands(struct run *run) {
    const struct program *program = run->program;
    const struct call *call = program->call;
    LIST_FOR (i, &program->inputs) {
        uint32_t index = (uint32_t)dag_node(program->dag, program->inputs.items[i])->payload;
        TRY(call_blame_input(call, index, check_memory(run, call->inputs[index])));
    }
    for (uint32_t i = 0; i < call->output_count; i++)
        TRY(call_blame_output(call, i, check_output(run, i)));
    return WEFT_OK;
}
