#include "formula/evaluate/call.h"

#include "base/error.h"

#include <string.h>

void call_allocate(struct arena *arena, struct call *call) {
    call->names = ARENA_ARRAY(arena, const char *, call->expression->inputs.count);
    LIST_FOR (i, &call->expression->inputs)
        call->names[i] = call->expression->inputs.items[i].info.name;
    call->inputs = ARENA_ARRAY(arena, const weft_array *, call->expression->inputs.count);
    call->described = ARENA_ARRAY(arena, weft_array, call->expression->inputs.count);
    call->types = ARENA_ARRAY(arena, struct input_type, call->expression->inputs.count);
    call->requested = ARENA_ARRAY(arena, uint32_t, call->expression->outputs.count);
}

weft_status call_blame_input(const struct call *call, uint32_t index, weft_status status) {
    if (status != WEFT_OK)
        error_set("input '%s': %s", call_input_name(call, index), weft_last_error());
    return status;
}

weft_status call_blame_output(const struct call *call, uint32_t index, weft_status status) {
    const char *name = call->outputs[index].name;
    if (status != WEFT_OK && name)
        error_set("output '%s': %s", name, weft_last_error());
    else if (status != WEFT_OK)
        error_set("the output: %s", weft_last_error());
    return status;
}

/* A scalar on a device is read there, since fetching it would wait for the device. */
static struct input_type type_of(const weft_array *array) {
    enum input_role role = array->flags & WEFT_ARRAY_NUMBER ? ROLE_NUMBER
                           : array->rank || array->buffer   ? ROLE_ARRAY
                                                            : ROLE_SCALAR;
    return (struct input_type){(uint8_t)role, (uint8_t)array->dtype};
}

/* Callers mostly give the inputs in the formula's order. */
static uint32_t find_input(const struct call *call, const char *name, size_t position) {
    if (position < call->expression->inputs.count && !strcmp(call_input_name(call, position), name))
        return (uint32_t)position;
    return expression_find_input(call->expression, name, strlen(name));
}

void description_copy(weft_array *to, const weft_array *from) {
    to->dtype = from->dtype;
    to->flags = from->flags;
    to->rank = from->rank;
    to->buffer = from->buffer;
    for (uint32_t axis = 0; axis < from->rank; axis++) {
        to->shape[axis] = from->shape[axis];
        to->strides[axis] = from->strides[axis];
    }
}

static weft_status describe_input(struct call *call, uint32_t index) {
    const weft_array *array = call->inputs[index];
    weft_array *described = &call->described[index];
    if (array ? description_equal(described, array) : !described->dtype)
        return WEFT_OK;
    call->is_known = false;
    described->dtype = WEFT_DTYPE_NONE;
    call->types[index] = (struct input_type){ROLE_DEFAULT};
    if (!array)
        return WEFT_OK;
    TRY(call_blame_input(call, index, array_check_description(array)));
    description_copy(described, array);
    call->types[index] = type_of(array);
    return WEFT_OK;
}

static weft_status bind_inputs(struct call *call) {
    uint32_t known = call->expression->inputs.count;
    for (uint32_t index = 0; index < known; index++)
        call->inputs[index] = NULL;
    for (size_t i = 0; i < call->given_count; i++) {
        const weft_operand *given = &call->given_inputs[i];
        if (!given->name)
            return FAIL(WEFT_ERROR_ARGUMENT, "input %zu has no name", i);
        uint32_t index = find_input(call, given->name, i);
        if (index == known)
            continue;
        if (call->inputs[index])
            return FAIL(WEFT_ERROR_ARGUMENT, "input '%s' is given twice", given->name);
        call->inputs[index] = &given->array;
    }
    for (uint32_t index = 0; index < known; index++)
        TRY(describe_input(call, index));
    return WEFT_OK;
}

static weft_status refuse_output_name(const struct expression *expression, const char *name) {
    struct suggestion suggestion = {.wanted = name};
    LIST_FOR (i, &expression->outputs)
        if (expression->outputs.items[i].info.name)
            suggestion_consider(&suggestion, expression->outputs.items[i].info.name);
    if (suggestion.best)
        return FAIL(WEFT_ERROR_ARGUMENT, "the formula has no output named '%s'; did you mean '%s'?",
                    name, suggestion.best);
    return FAIL(
        WEFT_ERROR_ARGUMENT,
        "the formula has no output named '%s'; the name of its last statement's value is NULL",
        name);
}

static weft_status bind_outputs(struct call *call, size_t count) {
    uint32_t known = call->expression->outputs.count;
    if (!count || count > known)
        return FAIL(WEFT_ERROR_ARGUMENT, "the formula has %u output%s, but %zu are given", known,
                    known == 1 ? "" : "s", count);
    call->is_known &= call->output_count == count;
    call->output_count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = expression_find_output(call->expression, call->outputs[i].name);
        call->is_known &= call->requested[i] == index;
        call->requested[i] = index;
        if (index == known)
            return refuse_output_name(call->expression, call->outputs[i].name);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (call->requested[earlier] == index)
                return call_blame_output(call, i, FAIL(WEFT_ERROR_ARGUMENT, "it is given twice"));
    }
    return WEFT_OK;
}

weft_status call_bind(struct call *call, const weft_operand *inputs, size_t input_count,
                      const weft_operand *outputs, size_t output_count) {
    if (input_count && !inputs)
        return FAIL(WEFT_ERROR_ARGUMENT, "the list of inputs is NULL");
    call->given_inputs = inputs;
    call->given_count = input_count;
    call->outputs = outputs;
    TRY(bind_outputs(call, outputs ? output_count : 0));
    return bind_inputs(call);
}

static _Noreturn void refuse_missing(struct arena *arena, const struct call *call, uint32_t index) {
    const struct source *source = &call->expression->source;
    struct span span = call->expression->inputs.items[index].first_use;
    const char *name = call_input_name(call, index);
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < call->given_count; i++)
        suggestion_consider(&suggestion, call->given_inputs[i].name);
    if (suggestion.best)
        source_fail(arena, source, span, "no input is named '%s'; did you mean '%s'?", name,
                    suggestion.best);
    source_fail(arena, source, span, "no input is named '%s'%s", name,
                op_find_function(name) ? "; the function needs parentheses" : "");
}

void call_require_inputs(struct arena *arena, const struct call *call) {
    const struct expression *expression = call->expression;
    bool *needed = ARENA_ARRAY(arena, bool, expression->dag.nodes.count);
    for (uint32_t i = 0; i < call->output_count; i++)
        needed[expression->outputs.items[call->requested[i]].node] = true;
    dag_mark_operands(&expression->dag, needed);
    LIST_FOR (index, &expression->inputs) {
        const struct expression_input *input = &expression->inputs.items[index];
        if (needed[input->node] && !call->inputs[index] && !input->info.has_default)
            refuse_missing(arena, call, index);
    }
}
