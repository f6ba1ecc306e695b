#include "formula/call.h"

#include "base/error.h"
#include "runtime/runtime.h"

#include <string.h>

static const char *input_name(const struct call *call, uint32_t index) {
    return call->expression->inputs.items[index].info.name;
}

weft_status call_blame(const struct call *call, uint32_t index, weft_status status) {
    if (status == WEFT_OK)
        return status;
    if (index == call_output_index(call))
        return FAIL(status, "the output: %s", weft_last_error());
    return FAIL(status, "input '%s': %s", input_name(call, index), weft_last_error());
}

static weft_status match_names(struct call *call, const weft_operand *inputs, size_t count) {
    uint32_t known = call->expression->inputs.count;
    for (uint32_t index = 0; index <= known; index++)
        call->arrays[index] = NULL;
    if (count && !inputs)
        return FAIL(WEFT_ERROR_ARGUMENT, "the list of inputs is NULL");
    for (size_t i = 0; i < count; i++) {
        const char *name = inputs[i].name;
        if (!name)
            return FAIL(WEFT_ERROR_ARGUMENT, "input %zu has no name", i);
        uint32_t index = expression_find_input(call->expression, name, strlen(name));
        if (index == known)
            continue;
        if (call->arrays[index])
            return FAIL(WEFT_ERROR_ARGUMENT, "input '%s' is given twice", name);
        call->arrays[index] = &inputs[i].array;
    }
    return WEFT_OK;
}

struct missing_input {
    struct arena arena;
    const struct source *source;
    const struct expression_input *input;
    const char *similar;
};

static void diagnose_missing(void *context) {
    struct missing_input *missing = context;
    const char *name = missing->input->info.name;
    struct span span = missing->input->first_use;
    if (missing->similar)
        source_fail(&missing->arena, missing->source, span,
                    "no input is named '%s'; did you mean '%s'?", name, missing->similar);
    source_fail(&missing->arena, missing->source, span, "no input is named '%s'%s", name,
                op_find_function(name) ? "; the function needs parentheses" : "");
}

static weft_status refuse_missing(const struct call *call, uint32_t index,
                                  const weft_operand *inputs, size_t count) {
    struct suggestion suggestion = {.wanted = input_name(call, index)};
    for (size_t i = 0; i < count; i++)
        suggestion_consider(&suggestion, inputs[i].name);
    struct missing_input missing = {.source = &call->expression->source,
                                    .input = &call->expression->inputs.items[index],
                                    .similar = suggestion.best};
    weft_status status = arena_run(&missing.arena, diagnose_missing, &missing);
    arena_free(&missing.arena);
    return status;
}

static weft_status classify(const weft_array *array, struct input_type *type) {
    TRY(array_check_description(array));
    if (array->flags & WEFT_ARRAY_NUMBER) {
        *type = (struct input_type){ROLE_NUMBER, (uint8_t)array->dtype};
        return WEFT_OK;
    }
    if (array->dtype != WEFT_F32 && array->dtype != WEFT_F64)
        return FAIL(WEFT_ERROR_UNSUPPORTED,
                    "the array holds %s, but formulas take only f32 and f64: convert it first",
                    weft_dtype_name(array->dtype));
    *type = (struct input_type){array->rank ? ROLE_ARRAY : ROLE_SCALAR, (uint8_t)array->dtype};
    return WEFT_OK;
}

static bool would_broadcast(const weft_array *a, const weft_array *b) {
    for (uint32_t back = 1; back <= MIN(a->rank, b->rank); back++) {
        uint64_t first = a->shape[a->rank - back], second = b->shape[b->rank - back];
        if (first != second && first != 1 && second != 1)
            return false;
    }
    return true;
}

static weft_status refuse_shapes(const struct call *call, uint32_t first, uint32_t second) {
    const weft_array *a = call->arrays[first], *b = call->arrays[second];
    bool broadcasts = would_broadcast(a, b);
    return FAIL(broadcasts ? WEFT_ERROR_UNSUPPORTED : WEFT_ERROR_ARGUMENT,
                "the inputs' shapes do not match: '%s' has %s and '%s' has %s%s",
                input_name(call, first), array_shape_text(a).string, input_name(call, second),
                array_shape_text(b).string, broadcasts ? "; only scalars are broadcast" : "");
}

weft_status call_bind_inputs(struct call *call, const weft_operand *inputs, size_t count) {
    TRY(match_names(call, inputs, count));
    weft_dtype widest = WEFT_DTYPE_NONE;
    uint32_t first_shaped = 0;
    call->shaped = NULL;
    LIST_FOR (index, &call->expression->inputs) {
        const weft_array *array = call->arrays[index];
        struct input_type *type = &call->types[index];
        *type = (struct input_type){ROLE_DEFAULT};
        if (!array && !call->expression->inputs.items[index].info.has_default)
            return refuse_missing(call, index, inputs, count);
        if (!array)
            continue;
        TRY(call_blame(call, index, classify(array, type)));
        if (type->role != ROLE_NUMBER)
            widest = promote(widest, type->dtype);
        if (array->rank && !call->shaped) {
            call->shaped = array;
            first_shaped = index;
        } else if (array->rank && !array_same_shape(array, call->shaped)) {
            return refuse_shapes(call, first_shaped, index);
        }
    }
    /* Every operation promotes, and every input reaches the result. */
    call->dtype = widest ? widest : WEFT_F64;
    return WEFT_OK;
}

weft_status call_check_output_names(const weft_operand *outputs, size_t count) {
    if (count != 1 || !outputs)
        return FAIL(WEFT_ERROR_ARGUMENT, "the formula has 1 output, but %zu are given",
                    outputs ? count : 0);
    if (outputs->name)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the formula has no output named '%s': the name of its value is NULL",
                    outputs->name);
    return WEFT_OK;
}

static weft_status check_output(const struct call *call, const weft_array *output) {
    static const weft_array scalar = {0};
    const weft_array *shaped = call->shaped ? call->shaped : &scalar;
    TRY(array_check_description(output));
    if (output->flags & WEFT_ARRAY_NUMBER)
        return FAIL(WEFT_ERROR_ARGUMENT, "a number cannot be written: give an array of rank 0");
    if (!array_same_shape(output, shaped))
        return FAIL(WEFT_ERROR_ARGUMENT, "it has shape %s, but the result has shape %s",
                    array_shape_text(output).string, array_shape_text(shaped).string);
    if (output->dtype != call->dtype)
        return FAIL(WEFT_ERROR_ARGUMENT, "it holds %s, but the result is %s",
                    weft_dtype_name(output->dtype), weft_dtype_name(call->dtype));
    return WEFT_OK;
}

weft_status call_bind_output(struct call *call, const weft_array *output) {
    call->arrays[call_output_index(call)] = output;
    return call_blame(call, call_output_index(call), check_output(call, output));
}

weft_status call_check_memory(const struct call *call) {
    for (uint32_t index = 0; index <= call_output_index(call); index++)
        if (call->arrays[index])
            TRY(call_blame(call, index, array_check_memory(call->arrays[index])));
    return WEFT_OK;
}

weft_status call_find_device(const struct call *call, weft_device **device) {
    for (uint32_t index = 0; index <= call_output_index(call); index++) {
        const weft_array *array = call->arrays[index];
        if (!array || !array->buffer)
            continue;
        weft_device *home = weft_buffer_get_device(array->buffer);
        if (*device && *device != home)
            return call_blame(call, index,
                              FAIL(WEFT_ERROR_ARGUMENT,
                                   "its buffer belongs to another device handle (%s) than the one "
                                   "that evaluates (%s)",
                                   weft_device_get_info(home)->id,
                                   weft_device_get_info(*device)->id));
        *device = home;
    }
    return WEFT_OK;
}
